"""What release 0.1.0 knew only in notes and evidence becomes the fields that the wording reads."""

from importlib import import_module

import pytest
from django.db import connection

from recovery import ledger
from tests.support import acts
from tests.support.desk import fresh

FORGET = """
    SET LOCAL session_replication_role = replica;
    UPDATE recovery_operation SET number_check = '', number_check_at = NULL, missing_as = '', superseded = false;
    {more};
    SET LOCAL session_replication_role = origin
"""


def upgrade(desk, more="SELECT 1"):
    [operation] = import_module("recovery.migrations.0006_what_0_1_0_left_unsaid").Migration.operations
    with connection.cursor() as cursor:
        for sql in (FORGET.format(more=more), *operation.sql):
            cursor.execute(sql)
    desk.work()


def confirmed(desk, number, check):
    case = desk.case()
    asked = {"operation": case, "revision": case.revision, "decision": "confirm", "note": "By phone."}
    return ledger.resolve(access=desk.access(desk.reviewer), request_id=number, check=check, **asked)


@pytest.mark.parametrize(
    ("check", "becomes"),
    [
        ("Checked with the service: SR-9 exists.", "ours"),
        ("Checked with the service: SR-9 exists. The service does not say which report it is for.", "exists"),
        ("SR-9 could not be checked with the service. It timed out.", "wrong"),
    ],
)
def test_a_number_that_was_never_checked_is_checked_now(desk, check, becomes):
    request = confirmed(desk, "SR-9", check)
    upgrade(desk)
    assert fresh(request).number_check == becomes


def test_a_real_number_that_was_called_a_duplicate_can_be_taken(desk):
    request = confirmed(desk, "SR/9", "")
    real = acts.at_provider(desk, request).request_id
    held = "held_reason = 'second_request', held_at = now(), review_due_at = now()"
    upgrade(desk, f"UPDATE recovery_operation SET receipt_arrived = true, receipt_ids = '{{{real}}}', {held}")
    assert desk.decide(request, "confirm").request_id == real


def test_a_missing_request_stops_reading_as_received_and_an_old_reference_leads_on(desk, compare):
    missing, closed = desk.settled(), desk.case(stored=False)
    desk.sandbox.remove(missing.request_id)
    compare()
    desk.decide(missing, "acknowledge")
    desk.time.advance(60)
    desk.decide(closed, "not_created")
    again = desk.run(desk.decide(closed, "resubmit").resubmission)
    upgrade(desk)
    assert fresh(missing).status.headline == "Not found at the service"
    assert fresh(closed).status.headline == f"Received as {again.request_id}"
    compare()
    assert fresh(missing).status.headline == "The service does not have it"
