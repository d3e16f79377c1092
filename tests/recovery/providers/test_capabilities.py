"""What recovery does with a lost reply, for each thing that a provider can offer."""

from datetime import timedelta

import pytest

from intake.steps import corrections
from tests.support.desk import FULL_CONTRACT, fresh
from tests.support.services import use_open311

KEYS = {"verified": "The sandbox's own tests", "replay_window": 3600, "lookup": True}
BOUNDED_LOOKUP = {"verified": "The sandbox's own tests", "lookup": True, "absence_proven_after": 30}


def attempts(operation):
    return [f"{attempt.kind} {attempt.outcome}" for attempt in operation.attempts.all()]


def correct(desk, request, text, *faults, **script):
    desk.sandbox.script(text, *faults, **script)
    changes = corrections.Changes(description=text)
    return corrections.correct_with_key(access=desk.access(desk.staff), operation=request, key=text, changes=changes)


@pytest.mark.parametrize("fault", ["error_before", "error_after"])
def test_with_a_key_it_looks_up_and_then_replays(desk, fault):
    desk.use_contract(KEYS)
    operation = desk.settled(fault, lookup="empty")
    assert attempts(operation) == ["send unknown", "lookup empty", "replay receipt"]
    assert [stored.request_id for stored in desk.stored(operation)] == [operation.request_id]


def test_with_a_key_it_does_not_replay_outside_the_window(desk):
    desk.use_contract(KEYS | {"replay_window": 10})
    operation = desk.settled("drop_before")
    assert (operation.held_reason, desk.calls(operation).count("write")) == ("replay_window_passed", 1)


def test_with_a_bounded_lookup_it_replays_only_once_absence_is_proven(desk):
    desk.use_contract(BOUNDED_LOOKUP)
    desk.sandbox.configure(forget_keys=True)
    operation = desk.settled("drop_before")
    assert attempts(operation) == ["send unknown", "lookup empty", "lookup empty", "replay receipt"]
    send, early, proof, _ = operation.attempts.all()
    assert early.claimed_at < send.lease_ends_at + timedelta(seconds=32) < proof.claimed_at
    assert len(desk.stored(operation)) == 1


def test_with_a_bounded_lookup_that_fails_nothing_is_proven_or_replayed(desk):
    desk.use_contract(BOUNDED_LOOKUP)
    desk.sandbox.configure(forget_keys=True)
    operation = desk.settled("drop_after", lookup="refuse")
    assert (operation.held_reason, len(desk.stored(operation))) == ("absence_unproven", 1)


@pytest.mark.parametrize(
    ("records", "state", "held_reason"),
    [(0, "needs_review", "no_replay_contract"), (1, "confirmed", ""), (2, "needs_review", "second_request")],
)
def test_with_an_unbounded_lookup_exactly_one_record_confirms(desk, records, state, held_reason):
    use_open311(desk)
    operation = desk.submit("drop_after" if records else "drop_before")
    desk.work()
    if records == 2:
        desk.sandbox.duplicate(desk.stored(operation)[0].request_id)
    operation = desk.run(operation)
    assert (operation.state, operation.held_reason) == (state, held_reason)
    assert (len(desk.sandbox.calls(kind="write")), len(desk.stored(operation))) == (1, records)


def test_with_a_versioned_resource_an_amendment_goes_again_while_its_precondition_holds(desk):
    desk.use_contract(FULL_CONTRACT)
    request = desk.settled()
    amendment = desk.run(correct(desk, request, "It is the other lamp", "drop_before"))
    [stored] = desk.stored(request)
    assert (amendment.state, len(stored.amendments), stored.version) == ("confirmed", 1, 2)


def test_with_a_versioned_resource_a_changed_version_is_held(desk):
    request = desk.settled()
    amendment = correct(desk, request, "It is the other lamp", "drop_before")
    desk.work()
    desk.sandbox.bump_version(request.request_id)
    assert (desk.run(amendment).state, desk.stored(request)[0].amendments) == ("needs_review", [])
    assert "version" in fresh(amendment).held_reason


@pytest.mark.parametrize(("fault", "stored"), [("drop_before", 0), ("drop_after", 1)])
def test_with_nothing_on_offer_it_is_sent_once_and_held(desk, fault, stored):
    desk.use_contract({})
    operation = desk.settled(fault)
    assert (operation.state, desk.calls(operation), len(desk.stored(operation))) == ("needs_review", ["write"], stored)
    assert "May have been received" in operation.status.message


@pytest.mark.parametrize(("fault", "state"), [("ok", "confirmed"), ("drop_after", "confirmed"), ("drop_before", None)])
def test_an_open311_amendment_is_one_update_that_is_never_sent_again(town, fault, state):
    use_open311(town, {"updates": True}, format=town.format)
    request = town.settled()
    amendment = town.run(correct(town, request, "It is the other lamp", fault))
    [stored] = town.stored(request)
    assert (amendment.state, len(town.sandbox.calls(kind="write"))) == (state or "needs_review", 2)
    text = f"Correction\nDescription: It is the other lamp\n\n[Streetdesk demo {amendment.reference}]"
    assert [update.payload["description"] for update in stored.updates] == [text] * bool(state)
    assert amendment.request_id == request.request_id * bool(state)
