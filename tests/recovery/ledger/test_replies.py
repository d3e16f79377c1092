"""What each reply proves, judged by the sandbox's own store."""

import pytest

from recovery.models import RawEvidence
from tests.support.desk import FULL_CONTRACT, fresh

SEND_ONCE = {}


def test_a_receipt_confirms(desk):
    operation = desk.settled()
    [stored] = desk.stored(operation)
    assert (operation.state, operation.confirmed_by) == ("confirmed", "receipt")
    assert operation.status.message == f"Received as {stored.request_id}"
    assert stored.payload_sha256 == operation.payload_sha256
    assert [event.reason for event in operation.events.all()] == ["submitted", "sent", "receipt"]


@pytest.mark.parametrize(
    "fault",
    ["drop_after", "garble_after", "error_after", "redirect_after", "oversized_after", "gzip_after", "stored_error"],
)
def test_a_reply_that_proves_nothing_is_unknown_until_a_lookup_finds_the_request(desk, fault):
    operation = desk.submit(fault)
    desk.work()
    assert fresh(operation).status.message == "Sent, not confirmed. We are checking. Do not report it again."
    operation = desk.run(operation)
    assert operation.request_id == desk.stored(operation)[0].request_id
    assert desk.calls(operation) == ["write", "lookup"]


@pytest.mark.parametrize("fault", ["hang_after", "drip_after"])
def test_a_call_ends_at_its_total_deadline(desk, fault):
    desk.use_contract(FULL_CONTRACT, call_timeout=0.7)
    operation = desk.settled(fault)
    assert [attempt.reason for attempt in operation.attempts.all()] == ["timed_out", "receipt"]


def test_a_lost_request_is_looked_up_and_then_replayed_with_the_same_key_and_bytes(desk):
    operation = desk.settled("drop_before")
    assert (operation.state, len(desk.stored(operation))) == ("confirmed", 1)
    assert desk.calls(operation) == ["write", "lookup", "write"]
    writes = desk.sandbox.calls(operation.reference, kind="write")
    assert {(write.key, write.body_sha256) for write in writes} == {(str(operation.id), operation.payload_sha256)}


def test_a_documented_refusal_rejects_and_says_why(desk):
    operation = desk.settled("invalid")
    assert (operation.state, operation.may_have_landed, desk.stored(operation)) == ("rejected", False, [])
    assert operation.status.message.startswith("Refused, nothing was created. The service said: ")


def test_a_refused_replay_says_nothing_of_the_first_send(desk):
    operation = desk.settled("drop_after", "invalid", lookup="empty")
    assert (operation.state, operation.held_reason) == ("needs_review", "replay_refused")
    assert "May have been received" in operation.status.message


@pytest.mark.parametrize("fault", ["busy", "forbidden"])
def test_a_write_that_is_not_applied_spends_nothing(desk, fault):
    operation = desk.submit(fault, fault, "drop_before")
    desk.work()
    waiting = fresh(operation)
    assert (waiting.status.message, waiting.may_have_landed, waiting.recovery_ends_at) == ("Not sent yet", False, None)
    operation = desk.run(operation)
    assert [attempt.kind for attempt in operation.attempts.all()] == ["send", "send", "send", "lookup", "replay"]
    assert (operation.state, len(desk.stored(operation))) == ("confirmed", 1)


def test_a_busy_replay_leaves_the_outcome_unknown_and_the_replay_unspent(desk):
    operation = desk.settled("drop_before", "busy")
    assert [attempt.kind for attempt in operation.attempts.all()] == ["send", "lookup", "replay", "replay"]
    assert "ready" not in [event.to_state for event in operation.events.all()[1:]]
    assert operation.state == "confirmed"


def test_a_receipt_for_other_bytes_holds(desk):
    operation = desk.settled("wrong_receipt")
    assert (operation.state, operation.held_reason, operation.request_id) == ("needs_review", "receipt_mismatch", "")
    assert desk.calls(operation) == ["write"]


def test_with_no_contract_it_is_sent_once(desk):
    desk.use_contract(SEND_ONCE)
    operation = desk.settled("drop_before")
    assert (operation.held_reason, desk.calls(operation)) == ("no_replay_contract", ["write"])


def test_an_unverified_contract_replays_nothing(desk):
    desk.use_contract(FULL_CONTRACT | {"verified": ""})
    operation = desk.settled("drop_before")
    assert (operation.held_reason, desk.calls(operation)) == ("no_replay_contract", ["write", "lookup", "lookup"])


def test_without_keys_a_replay_waits_for_proven_absence(desk):
    desk.sandbox.configure(forget_keys=True)
    desk.use_contract({"verified": "Tests", "lookup": True, "absence_proven_after": 60})
    operation = desk.settled("drop_before")
    send, early, proof, replay = operation.attempts.all()
    assert [early.outcome, proof.outcome, replay.kind] == ["empty", "empty", "replay"]
    assert (proof.claimed_at - send.lease_ends_at).total_seconds() > 62
    assert (operation.state, len(desk.stored(operation))) == ("confirmed", 1)


def test_an_operation_keeps_the_contract_that_it_was_frozen_under(desk):
    desk.use_contract(SEND_ONCE)
    operation = desk.submit("drop_before")
    desk.use_contract(FULL_CONTRACT)
    assert desk.calls(desk.run(operation)) == ["write"]


def test_a_secret_that_the_provider_echoes_is_not_stored(desk):
    operation = desk.settled("echo_secret")
    kept = b"".join(raw.body for raw in RawEvidence.objects.filter(evidence__operation=operation))
    assert b"[redacted]" in kept
    assert desk.sandbox.write_token.encode() not in kept


def test_text_arrives_intact_but_for_control_characters(desk):
    operation = desk.settled(description='Länk till ärendet 💡\x0b<b>"out"\x00\r\nagain')
    assert desk.stored(operation)[0].payload["description"] == 'Länk till ärendet 💡 <b>"out" \nagain'
