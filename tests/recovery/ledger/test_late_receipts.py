"""Receipts and replies that come when nobody is waiting for them."""

import json
import uuid
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from recovery import ledger, providers, queries, registry
from recovery.errors import Stale
from recovery.models import Evidence, UnmatchedReceipt
from sandbox.client import new_secrets
from tests.support.desk import fresh, push, sandbox_terms

ENDINGS = {
    "rejected": lambda desk: desk.settled("invalid"),
    "cancelled": lambda desk: ledger.cancel(access=desk.access(desk.staff), operation=desk.submit()),
    "closed": lambda desk: desk.decide(desk.case(), "not_created"),
}


def lost(desk):
    operation = desk.submit("drop_after")
    desk.work()
    return fresh(operation)


def receipt_for(operation):
    claims = {"operation_id": str(operation.id), "organization": "demo", "payload_sha256": operation.payload_sha256}
    return json.dumps(claims | {"request_id": "SR-1"})


def test_a_pushed_receipt_confirms_an_unknown_outcome_and_ends_recovery(desk):
    operation = lost(desk)
    assert desk.push_receipt(operation).status_code == 204
    assert (desk.run(operation).state, desk.calls(operation)) == ("confirmed", ["write"])


def test_a_receipt_may_overtake_the_reply(desk):
    operation = desk.submit("drop_after")
    [call] = desk.claim()
    result = providers.perform(call)
    desk.push_receipt(operation)
    ledger.record(desk.provider_id, [(call, result)])
    operation = desk.run(operation)
    assert (operation.state, operation.held_reason, desk.calls(operation)) == ("confirmed", "", ["write"])


def test_a_repeated_receipt_changes_nothing(desk):
    operation = desk.settled()
    assert desk.push_receipt(operation).status_code == 204
    assert (fresh(operation).revision, operation.evidence.count()) == (operation.revision, 1)


def test_a_receipt_for_what_is_waiting_to_be_sent_stops_it(desk):
    operation = desk.submit()
    desk.push_receipt(operation)
    operation = desk.run(operation)
    assert (operation.held_reason, operation.may_have_landed, desk.calls(operation)) == (
        "receipt_before_send",
        True,
        [],
    )


@pytest.mark.parametrize("state", ENDINGS)
def test_a_receipt_against_a_final_state_holds_it_until_acknowledged_and_staff_read_that_first(desk, state):
    operation = ENDINGS[state](desk)
    desk.push_receipt(operation)
    assert list(queries.cases(desk.access(desk.reviewer))) == [operation]
    assert fresh(operation).status.message.startswith("The service has this request after all")

    desk.decide(operation, "acknowledge")
    desk.push_receipt(operation)
    operation = fresh(operation)
    assert (operation.state, operation.held_reason, operation.status.dispatch) == (state, "", "received")
    assert operation.status.message.startswith("The service has this request after all")


def test_a_second_request_id_holds_and_switches_replay_off_for_everyone(desk, other_desk):
    operation = desk.settled()
    desk.push_receipt(operation, request_id="SR-SECOND")
    held = fresh(operation)
    assert (held.state, held.request_id, held.held_reason) == ("confirmed", operation.request_id, "second_request")
    assert other_desk.settled("drop_before").held_reason == "replay_off"


def test_a_receipt_that_contradicts_a_reviewers_word_holds(desk):
    operation = desk.case()
    desk.sandbox.configure(outage="gateway_timeout")
    desk.decide(operation, "confirm", request_id="SR-MISHEARD")
    desk.push_receipt(operation)
    assert fresh(operation).held_reason == "number_wrong"


@pytest.mark.parametrize("change", [{"payload_sha256": "0" * 64}, {"organization": "elsewhere"}], ids=str)
def test_a_signed_receipt_that_does_not_match_holds(desk, change):
    operation = lost(desk)
    desk.push_receipt(operation, **change)
    operation = desk.run(operation)
    assert (operation.held_reason, operation.request_id, desk.calls(operation)) == ("receipt_mismatch", "", ["write"])


def test_a_request_id_confirms_one_operation(desk):
    first, second = desk.settled(), lost(desk)
    desk.push_receipt(second, request_id=first.request_id)
    assert (fresh(second).held_reason, fresh(first).held_reason) == ("request_id_taken", "")


def test_another_provider_cannot_confirm(desk):
    operation = lost(desk)
    registry.register(terms=sandbox_terms(desk.sandbox, name="parks"), organization=desk.organization)
    assert push(desk.sandbox.webhook_secret, receipt_for(operation), "parks").status_code == 204
    assert (fresh(operation).revision, UnmatchedReceipt.objects.get().provider.name) == (operation.revision, "parks")


def test_a_receipt_for_no_operation_is_queued_once_for_its_organization(desk, other_desk):
    operation, stranger = desk.settled(), {"operation_id": str(uuid.uuid4()), "request_id": "SR-STRAY"}
    assert [desk.push_receipt(operation, **stranger).status_code for _ in range(2)] == [204, 204]
    assert not queries.unmatched_receipts(other_desk.access(other_desk.reviewer))
    access = desk.access(desk.reviewer)
    [receipt] = queries.unmatched_receipts(access)
    ledger.acknowledge_unmatched(access=access, receipt=receipt, note="Made by hand at the depot.")
    assert not queries.unmatched_receipts(access)
    with pytest.raises(Stale):
        ledger.acknowledge_unmatched(access=desk.access(desk.reviewer2), receipt=receipt, note="Seen.")


@pytest.mark.parametrize("body", ["", "[]", "not JSON", '{"request_id": "\\u0000"}', "[" * 100_000], ids=len)
def test_a_signed_message_that_is_no_receipt_is_kept_for_a_reviewer(desk, body):
    assert push(desk.sandbox.webhook_secret, body).status_code == 204
    assert UnmatchedReceipt.objects.get().receipt is None


def test_nothing_without_a_good_and_fresh_signature_is_stored(desk, monkeypatch):
    operation, secret = lost(desk), desk.sandbox.webhook_secret
    body, address = receipt_for(operation), "/hooks/providers/highways/receipts"
    now = {"webhook-id": "1", "webhook-timestamp": str(int(timezone.now().timestamp()))}
    replies = [
        push(new_secrets()["SANDBOX_WEBHOOK_SECRET"], body),
        push(secret, body, at=timezone.now() - timedelta(minutes=6)),
        push(secret, body, at=timezone.now() + timedelta(minutes=6)),
        push(secret, body, "unheard-of"),
        Client().post(address, body, "application/json"),
        *(
            Client().post(address, data, "application/json", headers=now | {"webhook-signature": "v1,AAAA"} | change)
            for data in (body, b"\xff")
            for change in ({}, {"webhook-signature": "v1"}, {"webhook-signature": "v1,é"}, {"webhook-timestamp": "inf"})
        ),
    ]
    monkeypatch.setenv("SANDBOX_WEBHOOK_SECRET", "")
    replies.append(push(secret, body))
    assert {reply.status_code for reply in replies} == {401}
    assert (fresh(operation).revision, UnmatchedReceipt.objects.count()) == (operation.revision, 0)


def test_an_oversized_message_is_refused(desk):
    assert push(desk.sandbox.webhook_secret, "x" * 300_000).status_code == 413


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        ("ok", "confirmed"),
        ("invalid", "outcome_unknown"),
        ("busy", "outcome_unknown"),
        ("wrong_receipt", "needs_review"),
    ],
)
def test_after_its_lease_a_reply_counts_only_as_a_receipt_or_a_conflict(desk, fault, state):
    operation = desk.submit(fault)
    [call] = desk.claim()
    result = providers.perform(call)
    desk.time.advance_to(call.deliver_by)
    ledger.record(desk.provider_id, [(call, result)])
    assert (fresh(operation).state, operation.attempts.get().reason) == (state, "lease_expired")
    assert operation.evidence.get().source == "late_reply"


def test_recording_a_reply_twice_keeps_it_once(desk):
    operation = desk.submit()
    [call] = desk.claim()
    result = providers.perform(call)
    for _ in range(2):
        ledger.record(desk.provider_id, [(call, result)])
    assert (fresh(operation).revision, Evidence.objects.count()) == (3, 1)
