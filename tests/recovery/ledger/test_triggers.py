"""PostgreSQL refuses what the ledger would never do, whoever asks."""

import pytest
from django.db import DatabaseError, connection, transaction

from recovery.models import Operation, Payload, RawEvidence
from recovery.rules.states import State
from tests.support.desk import fresh

HISTORY = ["recovery_event", "recovery_evidence", "recovery_attempt", "recovery_contract", "authority_grantrevision"]
CHANGES = [
    "recovery_payload SET body = 'other'",
    "recovery_rawevidence SET body = 'other'",
    "recovery_operation SET payload_sha256 = 'other'",
    "recovery_operation SET asset = 'other'",
    "recovery_operation SET approval_ends_at = approval_ends_at + interval '1 day'",
    "recovery_operation SET grant_revision = 9",
    "recovery_operation SET state = 'ready', next_action_at = now(), revision = revision + 1",
    "recovery_operation SET request_id = 'SR-0'",
    "recovery_operation SET revision = 1",
    "recovery_attempt SET outcome = 'refused'",
    "recovery_attempt SET lease_ends_at = now()",
    "recovery_event SET reason = 'other'",
    "recovery_evidence SET request_id = 'SR-0'",
    "recovery_contract SET document = '{}'",
    "authority_grantrevision SET deleted = true",
]


def is_refused(sql):
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # pending checks would refuse a TRUNCATE by themselves
            cursor.execute(sql)
            transaction.set_rollback(True)
    except DatabaseError as error:
        if error.__cause__.sqlstate not in ("P0001", "23514", "23505"):  # a trigger, a check, a unique constraint
            raise
        return True
    return False


def test_nothing_frozen_final_or_past_can_be_changed(desk):
    desk.settled("drop_after")
    assert [change for change in CHANGES if not is_refused(f"UPDATE {change}")] == []


def test_history_cannot_be_deleted_or_emptied(desk):
    desk.settled("drop_after")
    tables = [*HISTORY, "recovery_operation"]
    assert [table for table in tables if not is_refused(f"DELETE FROM {table}")] == []
    assert [table for table in [*tables, "recovery_payload"] if not is_refused(f"TRUNCATE {table} CASCADE")] == []


@pytest.mark.parametrize(
    "change",
    ["state = 'dispatched'", "next_action_at = NULL", "held_reason = 'fault'", "state = 'confirmed', revision = 2"],
)
def test_an_operation_cannot_move_unseen_or_drop_out_of_sight(desk, change):
    desk.submit()
    assert is_refused(f"UPDATE recovery_operation SET {change}")


def test_a_request_id_confirms_one_operation(desk):
    first, second = desk.settled(), desk.submit()
    desk.claim()
    confirm = f"state = 'confirmed', revision = 3, confirmed_by = 'reviewer' WHERE id = '{second.id}'"
    assert is_refused(f"UPDATE recovery_operation SET request_id = '{first.request_id}', {confirm}")
    assert not is_refused(f"UPDATE recovery_operation SET request_id = 'SR-0', {confirm}")


def test_the_bytes_of_an_open_case_cannot_be_erased(desk):
    desk.case()
    assert is_refused("DELETE FROM recovery_payload")


def test_the_bytes_of_a_settled_operation_can_be_erased_and_its_hashes_stay(desk):
    operation = desk.settled()
    Payload.objects.all().delete()
    RawEvidence.objects.all().delete()
    shown = desk.api("GET", f"/operations/{operation.id}").json()
    assert (shown["payload"], shown["payload_sha256"]) == ({}, desk.stored(operation)[0].payload_sha256)
    assert shown["evidence"][0]["body_sha256"]


def test_a_state_cannot_be_assigned(desk):
    operation = fresh(desk.submit())
    with pytest.raises(AttributeError):
        operation.state = "confirmed"
    assert Operation.objects.get().state == "ready"


ARROWS = {(move.source, move.target) for move in Operation._meta.get_field("state").get_all_transitions(Operation)}


def test_only_the_models_transitions_are_taken(desk):
    unknown = desk.submit("drop_after")
    desk.work()
    dispatched = desk.submit()
    desk.claim()
    operations = [unknown, dispatched, desk.submit()]
    assert [fresh(one).state for one in operations] == ["outcome_unknown", "dispatched", "ready"]
    check_every_move(operations)


def test_a_case_takes_only_the_models_transitions(desk):
    check_every_move([desk.case()])


def check_every_move(operations):
    for operation in map(fresh, operations):
        for target in set(State) - {operation.state}:
            change = f"state = '{target}', revision = revision + 5, confirmed_by = 'reviewer'"
            refused = is_refused(f"UPDATE recovery_operation SET {change} WHERE id = '{operation.id}'")
            assert refused == ((operation.state, target) not in ARROWS), (operation.state, target)


@pytest.mark.parametrize(
    ("way", "refused"),
    [(["dispatched", "confirmed"], False), (["confirmed"], True), (["needs_review", "ready", "confirmed"], True)],
)
def test_two_transitions_in_one_save_must_each_have_their_event(desk, way, refused):
    operation = desk.submit()
    with transaction.atomic():
        for revision, state in enumerate(way, 2):
            operation.events.create(revision=revision, to_state=state, policy_version=1, created_at=desk.time.now())
        change = "state = 'confirmed', revision = 9, confirmed_by = 'reviewer'"
        assert is_refused(f"UPDATE recovery_operation SET {change}") == refused
        transaction.set_rollback(True)
