import uuid

import pytest
from django.test import Client

from portal.local.system import wait_until
from recovery.authority import rates
from recovery.models import Operation


@pytest.fixture
def minute(monkeypatch):
    """A fresh meter, and a clock that stands at 15 s into a minute."""
    now = [600_015.0]
    monkeypatch.setattr(rates, "_now", lambda: now[0])
    monkeypatch.setattr(rates, "meter", rates.Meter())
    return now


def allowed(meter, key, limit):
    try:
        meter.count(key, limit)
    except rates.TooManyRequests:
        return False
    return True


def test_a_token_past_its_rate_is_told_when_to_come_back(desk, minute):
    token = desk.token(desk.staff, requests_per_minute=2)
    assert [desk.api("GET", "/categories", token=token).status_code for _ in range(2)] == [200, 200]
    body = {"asset": desk.asset().reference, "category": "pothole", "description": "A hole."}
    refused = desk.api("POST", "/requests", body, token=token, key="one")
    assert (refused.status_code, refused["Retry-After"]) == (429, "45")
    assert "2 requests a minute" in refused.json()["detail"]
    assert not Operation.objects.exists()
    assert desk.api("GET", "/categories").status_code == 200

    minute[0] += 45
    assert desk.api("POST", "/requests", body, token=token, key="one").status_code == 202


def test_a_persons_pages_have_a_rate_too(desk, minute, settings):
    settings.PAGES_PER_MINUTE = 1
    browser = desk.browser(desk.person(uuid.uuid4().hex))
    assert [browser.get("/accounts/").status_code for _ in range(2)] == [200, 429]


def test_processes_share_one_allowance(minute):
    first, second, key = rates.Meter(), rates.Meter(), uuid.uuid4().hex
    assert all(allowed(first, key, 10) for _ in range(8))
    assert wait_until(lambda: not first.sharing, 30)
    assert allowed(second, key, 10)
    assert wait_until(lambda: not second.sharing, 30)
    assert [allowed(second, key, 10) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("fault", ["stop", "freeze"])
def test_without_redis_the_limit_neither_tightens_nor_goes(desk, minute, settings, own_valkey, fault):
    settings.REDIS_URL = own_valkey.url
    getattr(own_valkey, fault)()
    token = desk.token(desk.staff, requests_per_minute=3)
    assert [desk.api("GET", "/categories", token=token).status_code for _ in range(4)] == [200, 200, 200, 429]


@pytest.mark.parametrize(
    ("path", "kind", "size"),
    [
        ("/api/v1/requests", "application/json", 2**20),
        ("/accounts/login/", "application/x-www-form-urlencoded", 2**20),
        ("/admin/", "multipart/form-data; boundary=x", 80 * 2**20),
    ],
)
def test_a_body_past_the_limit_is_refused_unread(db, path, kind, size):
    page = Client().generic("POST", path, b"x", kind, CONTENT_LENGTH=str(size + 1))
    assert page.status_code == 413
    assert f"{size // 2**20} MB ({size:,} bytes) at most" in page.text


def test_a_body_of_no_stated_length_is_refused_and_not_read_as_empty(db, client):
    assert client.post("/api/v1/requests", headers={"Transfer-Encoding": "chunked"}).status_code == 411


@pytest.mark.parametrize("path", ["/admin/auth/user/?q=%00", "/api/v1/operations/%00"])
def test_a_null_character_never_reaches_the_database(db, client, path):
    assert client.get(path).status_code == 400


def test_text_and_page_size_have_limits_that_the_refusal_names(desk):
    body = {"asset": desk.asset().reference, "category": "pothole", "description": "x" * 100_000}
    for refused, limit in (
        (desk.api("POST", "/requests", body, key="one"), "at most"),
        (desk.api("GET", "/operations?limit=1001"), "1000"),
    ):
        assert refused.status_code == 422
        assert limit in refused.json()["detail"]
