"""A token can do what both its own limits and its holder's grants allow."""

import uuid

import pytest

from recovery.authority.models import Role, Scope, Token, Unit
from recovery.models import Operation


def submit(desk, token, key=None, report=None, **fields):
    return desk.api(
        "POST", "/requests", report or desk.report(**fields).values(), key=key or uuid.uuid4().hex, token=token
    )


def test_only_a_hash_is_stored(desk):
    secret = desk.token(desk.staff)
    assert secret not in str(Token.objects.values().get())
    assert desk.api("GET", "/categories", token=Token.objects.get().digest).status_code == 401


@pytest.mark.parametrize("ending", ["expired", "revoked", "user deactivated"])
def test_a_token_that_has_ended_gets_401(desk, ending):
    token = desk.token(desk.staff)
    assert desk.api("GET", "/categories", token=token).status_code == 200
    if ending == "user deactivated":
        desk.staff.is_active = False
        desk.staff.save()
    else:
        Token.objects.update(**{"expires_at": "2001-01-01T00:00Z"} if ending == "expired" else {"is_active": False})
    assert desk.api("GET", "/categories", token=token).status_code == 401


def test_a_token_outlives_no_grant(desk):
    token = desk.token(desk.staff)
    desk.staff.grants.all().delete()
    assert [desk.api("GET", path, token=token).status_code for path in ("/assets", "/operations")] == [403, 403]
    assert submit(desk, token).status_code == 403


@pytest.mark.parametrize("scope", ["read", "draft", "submit", "review"])
def test_each_scope_opens_its_own_routes_alone(desk, scope):
    token = desk.token(desk.person("both", Role.STAFF, Role.REVIEWER), [scope])
    replies = {
        "read": desk.api("GET", "/operations", token=token),
        "draft": desk.api("POST", "/drafts", {}, token=token),
        "submit": submit(desk, token),
        "review": desk.api("GET", "/cases", token=token),
    }
    assert [name for name, reply in replies.items() if reply.status_code != 403] == [scope]
    assert replies[scope].status_code < 300


def test_a_token_that_may_not_submit_can_neither_submit_its_draft_nor_cancel(desk):
    token = desk.token(desk.staff, [Scope.READ, Scope.DRAFT])
    draft = desk.api("POST", "/drafts", desk.report().values(), token=token).json()
    assert desk.api("POST", f"/drafts/{draft['id']}/submit", {"revision": 1}, token=token).status_code == 403
    assert desk.api("POST", f"/operations/{desk.submit().id}/cancel", token=token).status_code == 403


def test_an_agents_token_never_reviews(desk):
    assert desk.api("GET", "/cases", token=desk.token(desk.reviewer, for_agent=True)).status_code == 403


def test_a_token_can_be_narrowed_to_units_and_categories(desk):
    Unit.objects.create(organization=desk.organization, code="parks", name="Parks")
    token = desk.token(desk.person("manager", Role.STAFF), units=["parks"], categories=["pothole"])
    assert submit(desk, token, category="streetlight").status_code == 403
    assert submit(desk, token, category="pothole", unit="front-desk").status_code == 403
    assert submit(desk, token, category="pothole").status_code == 202
    assert Operation.objects.get().unit.code == "parks"


def test_a_quota_counts_operations_in_the_last_hour_and_not_retries(desk):
    token, report = desk.token(desk.staff, hourly_quota=2), desk.report().values()
    assert [submit(desk, token, "first", report).status_code for _ in range(3)] == [202] * 3
    assert [submit(desk, token).status_code for _ in range(2)] == [202, 429]
    assert submit(desk, token, "first", report).status_code == 202
    assert submit(desk, desk.token(desk.staff)).status_code == 202
    desk.time.advance(3601)
    assert submit(desk, token).status_code == 202


def test_a_token_works_in_one_organization_though_its_holder_is_in_two(desk, other_desk):
    grant = other_desk.staff.grants.get()
    grant.pk, grant.user = None, desk.staff
    grant.save()
    theirs = other_desk.submit(user=desk.staff)
    assert desk.api("GET", f"/operations/{theirs.id}").status_code == 404
