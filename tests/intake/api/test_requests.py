"""POST /requests."""

import json

import pytest

from intake.models import Category
from recovery.authority.models import Role
from recovery.models import Operation
from tests.support.problems import problem


@pytest.fixture
def report(desk):
    return {"asset": desk.asset().reference, "category": "streetlight", "description": "The lamp is out."}


def test_a_request_is_accepted_unsent_and_then_confirmed(desk, report):
    reply = desk.api("POST", "/requests", report, key="call 1")
    accepted = reply.json()
    assert (reply.status_code, accepted["state"], accepted["message"]) == (202, "ready", "Not sent yet")
    assert (accepted["dispatched"], accepted["cancel_requested"]) == (False, False)
    assert [accepted[name] for name in ("request_id", "confirmed_by", "held_reason")] == [None] * 3
    desk.work()
    [stored] = desk.sandbox.requests()
    sent = report | {"operation_id": accepted["id"], "organization": "demo", "unit": "front-desk"}
    assert sent.items() <= stored.payload.items()
    repeated = desk.api("POST", "/requests", report, key="call 1").json()
    assert (repeated["id"], repeated["request_id"], repeated["dispatched"]) == (accepted["id"], stored.request_id, True)


def test_a_key_is_the_same_quoted_or_bare_and_content_in_any_order(desk, report):
    first = desk.api("POST", "/requests", report, key='"call 1"')
    second = desk.api("POST", "/requests", dict(reversed(report.items())), key="call 1")
    assert first.json()["id"] == second.json()["id"]


def test_a_key_belongs_to_its_user(desk, report):
    for user in (desk.staff, desk.person("colleague", Role.STAFF)):
        desk.api("POST", "/requests", report | {"separate_problem": True}, key="call 1", user=user)
    assert Operation.objects.count() == 2


@pytest.mark.parametrize(
    "change", [{"description": "It flickers."}, {"category": "pothole"}, {"asset": "none"}], ids=str
)
def test_a_key_with_other_content_is_refused(desk, report, change):
    first = desk.api("POST", "/requests", report, key="call 1").json()
    assert first["reference"] in problem(desk.api("POST", "/requests", report | change, key="call 1"), 422)["detail"]
    assert Operation.objects.count() == 1


def test_a_retry_is_answered_though_its_category_has_gone(desk, report):
    first = desk.api("POST", "/requests", report, key="call 1")
    Category.objects.update(is_active=False)
    assert desk.api("POST", "/requests", report, key="call 1").json()["id"] == first.json()["id"]


@pytest.mark.parametrize("key", [None, "", '""', "k" * 256], ids=["none", "empty", "quotes", "long"])
def test_a_key_is_required(desk, report, key):
    assert "Idempotency-Key" in problem(desk.api("POST", "/requests", report, key=key), 400)["detail"]


def test_what_is_already_reported_is_named_and_the_key_stays_free(desk, report):
    first = desk.api("POST", "/requests", report, key="call 1").json()
    assert problem(desk.api("POST", "/requests", report, key="call 2"), 409)["operation_id"] == first["id"]
    assert desk.api("POST", "/requests", report | {"separate_problem": True}, key="call 2").status_code == 202


def test_each_bad_field_is_named_and_nothing_is_accepted(desk, report):
    bad = {
        "asset": ["LP-9999", "", None, [], "x" * 5000, "\x00", "%"],
        "category": ["unicorn", "", {}, "\ud800"],
        "description": ["", " \n", "\x00", None, ["out"], "x" * 3801],
        "unit": ["parks"],
        "latitude": [91, "north", float("nan")],
        "separate_problem": ["false", 1],
    }
    for field, values in bad.items():
        for value in values:
            assert field in problem(desk.api("POST", "/requests", report | {field: value}, key="k"), 422)["errors"]
    assert not Operation.objects.exists()


def test_all_faults_are_named_at_once(desk):
    errors = problem(desk.api("POST", "/requests", {}, key="k"), 422)["errors"]
    assert set(errors) == {"asset", "category", "description"}


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{", 400), (b"\xff\xfe\xfd", 400), (b"[" * 100_000, 400), (b"[]", 422), (b"", 422), (b" " * 20_000_000, 413)],
    ids=["cut short", "not text", "deep", "a list", "empty", "huge"],
)
def test_a_body_that_is_no_report_is_refused(desk, body, status):
    problem(desk.api("POST", "/requests", body, key="k"), status)


def test_a_body_with_a_byte_order_mark_reads_like_a_clean_one(desk, report):
    assert desk.api("POST", "/requests", json.dumps(report).encode("utf-8-sig"), key="k").status_code == 202


def test_a_caller_cannot_set_what_the_ledger_sets(desk, report):
    desk.api("POST", "/requests", report | {"organization": "elsewhere", "state": "confirmed"}, key="k")
    operation = Operation.objects.get()
    assert (operation.state, operation.content["organization"]) == ("ready", "demo")
