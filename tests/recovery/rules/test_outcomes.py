"""What a reply or a receipt proves."""

import pytest

from recovery.rules.outcomes import Effect, Outcome, Receipt, effect_of_receipt, effect_of_silence
from recovery.rules.reasons import Reason
from recovery.rules.states import State

SENT = {"operation_id": "ab12", "organization": "demo", "payload_sha256": "cd34"}


@pytest.mark.parametrize(
    ("outcome", "alone"),
    [(Outcome.REFUSED, State.REJECTED), (Outcome.NOT_APPLIED, State.READY), (Outcome.UNKNOWN, State.OUTCOME_UNKNOWN)],
)
def test_a_reply_speaks_only_for_its_own_write(outcome, alone):
    assert effect_of_silence(outcome, other_write_may_have_landed=False) == Effect(alone)
    assert effect_of_silence(outcome, other_write_may_have_landed=True) == Effect(State.OUTCOME_UNKNOWN)


@pytest.mark.parametrize(
    ("state", "effect"),
    [
        (State.READY, Effect(hold=Reason.RECEIPT_BEFORE_SEND)),
        (State.DISPATCHED, Effect(State.CONFIRMED)),
        (State.OUTCOME_UNKNOWN, Effect(State.CONFIRMED)),
        (State.NEEDS_REVIEW, Effect()),
        (State.CONFIRMED, Effect()),
        (State.REJECTED, Effect(hold=Reason.RECEIPT_AFTER_END)),
        (State.CANCELLED, Effect(hold=Reason.RECEIPT_AFTER_END)),
        (State.CLOSED, Effect(hold=Reason.RECEIPT_AFTER_END)),
    ],
)
def test_what_a_receipt_does(state, effect):
    assert effect_of_receipt(state, request_ids=["SR-1"], cancel_requested=False) == effect
    second = effect_of_receipt(state, request_ids=["SR-1", "SR-2"], cancel_requested=False)
    assert second == Effect(hold=Reason.SECOND_REQUEST)


def test_a_receipt_despite_a_wish_to_cancel_confirms_and_holds():
    effect = effect_of_receipt(State.DISPATCHED, request_ids=["SR-1"], cancel_requested=True)
    assert effect == Effect(State.CONFIRMED, Reason.CREATED_DESPITE_CANCEL)


@pytest.mark.parametrize("field", SENT)
def test_a_receipt_must_match_in_every_field(field):
    assert not Receipt("SR-1", **SENT | {field: "other"}).matches(**SENT)


def test_a_receipts_hexadecimal_may_be_in_capitals():
    assert Receipt("SR-1", "AB12", "demo", "CD34").matches(**SENT)
