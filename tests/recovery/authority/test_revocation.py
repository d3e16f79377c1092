"""Revoking by any route stops the next write."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection

from recovery.authority.models import Grant, GrantRevision, Role, Token
from recovery.models import Operation
from tests.support.desk import fresh


def change_grant(**changes):
    return lambda desk: Grant.objects.filter(user=desk.staff).update(**changes)


def change_token(**changes):
    return lambda desk: Token.objects.update(**changes)


def save_inactive(desk):
    grant = desk.staff.grants.get()
    grant.is_active = False
    grant.save()


def run_sql(desk):
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM authority_grant WHERE user_id = %s", [desk.staff.pk])


def use_admin(desk):
    admin = desk.person("admin", Role.ADMIN)
    User.objects.filter(pk=admin.pk).update(is_staff=True)
    form = {"action": "revoke", "_selected_action": desk.staff.grants.get().pk}
    desk.browser(admin).post("/admin/authority/grant/", form)


ROUTES = {
    "saved": save_inactive,
    "admin action": use_admin,
    "bulk update": change_grant(is_active=False),
    "deleted in SQL": run_sql,
    "expired": lambda desk: change_grant(expires_at=desk.time.now())(desk),
    "other role": change_grant(role=Role.REVIEWER),
    "no unit left": change_grant(units=[]),
    "other category": change_grant(all_categories=False, categories=["pothole"]),
    "user deactivated": lambda desk: User.objects.filter(pk=desk.staff.pk).update(is_active=False),
    "token revoked": change_token(is_active=False),
    "token deleted": lambda desk: Token.objects.all().delete(),
    "token expired": lambda desk: change_token(expires_at=desk.time.now())(desk),
    "token may only read": change_token(scopes=["read"]),
    "token for another unit": change_token(units=["parks"]),
    "token for another category": change_token(categories=["pothole"]),
}


def submit(desk, token, *faults):
    reply = desk.api("POST", "/requests", desk.report(*faults).values(), key=str(faults), token=token)
    return Operation.objects.get(pk=reply.json()["id"])


@pytest.mark.parametrize("revoke", ROUTES.values(), ids=ROUTES)
def test_neither_a_first_send_nor_a_replay_is_made(desk, revoke):
    token = desk.token(desk.staff)
    lost = submit(desk, token, "drop_before")
    desk.work()
    waiting = submit(desk, token)
    revoke(desk)
    desk.run()
    assert (fresh(waiting).held_reason, desk.calls(waiting)) == ("permission_revoked", [])
    assert (fresh(lost).held_reason, desk.calls(lost)) == ("permission_revoked", ["write", "lookup", "lookup"])
    assert fresh(waiting).status.message == "With the duty reviewer. Not sent."


def test_a_lookup_still_confirms_what_had_landed(desk):
    operation = desk.submit("drop_after")
    desk.work()
    save_inactive(desk)
    assert desk.run(operation).state == "confirmed"


def test_granting_again_revives_no_write(desk):
    operation = desk.submit()
    save_inactive(desk)
    desk.work()
    change_grant(is_active=True)(desk)
    assert (desk.run(operation).state, desk.calls(operation)) == ("needs_review", [])


def test_another_grant_that_covers_it_is_enough(desk):
    operation = desk.submit()
    grant = desk.staff.grants.get()
    run_sql(desk)
    grant.pk = None
    grant.save()
    assert desk.run(operation).state == "confirmed"


def test_a_grant_in_another_organization_is_not(desk, other_desk):
    operation = desk.submit()
    change_grant(organization=other_desk.organization)(desk)
    assert desk.run(operation).held_reason == "permission_revoked"


def test_a_grant_that_runs_out_by_itself_stops_the_write(desk):
    change_grant(expires_at=desk.time.now() + timedelta(hours=1))(desk)
    operation = desk.submit()
    desk.time.advance(3601)
    assert desk.run(operation).held_reason == "permission_revoked"


def test_every_revision_is_kept_and_the_approval_names_its_own(desk):
    change_grant(units=["front-desk", "parks"])(desk)
    change_grant(units=["front-desk", "parks"])(desk)  # no change, so no revision
    operation = desk.submit()
    use_admin(desk)
    run_sql(desk)
    kept = GrantRevision.objects.filter(grant_id=operation.grant_id).order_by("revision")
    assert [revision.summary for revision in kept] == [
        "staff: units front-desk; all categories",
        "staff: units front-desk, parks; all categories",
        "staff: revoked",
        "staff: deleted",
    ]
    assert (operation.grant_revision, kept[2].changed_by) == (2, "demo-admin")
