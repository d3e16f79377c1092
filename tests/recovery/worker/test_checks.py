"""Something that a write depends on changes during recovery, or a message is not what it seems."""

import json

from django.db import connection, transaction

from recovery import clock
from recovery.authority.models import Grant
from recovery.models import Operation, Payload
from sandbox.client import new_secrets
from tests.support.desk import FULL_CONTRACT, fresh, push
from tests.support.site import CHECKING
from tests.support.stack import eventually


def test_revoked_permission(site, desk):
    with site.first_send(desk, "drop_before") as operation:
        Grant.objects.filter(user=desk.staff).update(is_active=False)
    desk.assert_held(operation, "permission_revoked", stored=0)
    assert desk.calls(operation) == ["write", "lookup"]


def test_an_approval_that_expires_during_recovery(site, desk):
    desk.use_contract(FULL_CONTRACT, approval_lifetime=5)
    with site.first_send(desk, "drop_before") as operation:
        eventually(lambda: clock.now() > operation.approval_ends_at)
    desk.assert_held(operation, "approval_expired", stored=0)
    assert desk.calls(operation) == ["write", "lookup"]


def test_a_changed_payload(site, desk):
    with site.first_send(desk, "drop_before") as operation, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # past the triggers, as only a superuser can
        Payload.objects.filter(operation=operation).update(body=operation.body.replace(b"is out", b"is lit"))
    desk.assert_held(operation, "payload_changed", stored=0)
    assert desk.calls(operation) == ["write", "lookup"]


def test_a_forged_receipt(site, desk):
    with site.first_send(desk, "drop_before") as operation:
        forged = {
            "request_id": "SR-FORGED",
            "operation_id": str(operation.id),
            "organization": desk.organization.slug,
            "payload_sha256": operation.payload_sha256,
        }
        assert push(new_secrets()["SANDBOX_WEBHOOK_SECRET"], json.dumps(forged), desk.provider_name).status_code == 401
        assert (fresh(operation).revision, desk.words(operation)) == (operation.revision, CHECKING)
    desk.assert_received_once(operation)
    assert not operation.evidence.filter(request_id="SR-FORGED").exists()


def test_another_organizations_key(site, desk, other_desk):
    """The same key and the same words make two requests, and one's receipt says nothing of the other."""
    ours, theirs = (
        Operation.objects.get(pk=one.poster()("/requests", report, key="call 1").json()["id"])
        for one in (desk, other_desk)
        for report in [one.report(description="The lamp is out.").values()]
    )
    desk.assert_received_once(ours)
    other_desk.assert_received_once(theirs)
    assert desk.sandbox.count() == 2
    assert other_desk.api("GET", f"/operations/{ours.id}").status_code == 404

    with site.first_send(desk, "drop_before") as lost:
        assert desk.push_receipt(lost, organization=other_desk.organization.slug).status_code == 204
    desk.assert_held(lost, "receipt_mismatch", stored=0)
    assert other_desk.api("GET", "/cases", user=other_desk.reviewer).json()["count"] == 0
