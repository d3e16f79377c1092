"""Reviewers' decisions, and each way that one is refused."""

import pytest

from recovery import ledger
from recovery.authority.models import Grant, Role
from recovery.errors import AlreadyReported, Forbidden, Invalid, NotAllowedNow, Stale
from recovery.models import Operation
from tests.support.desk import FULL_CONTRACT, fresh, marker

BOUNDED = FULL_CONTRACT | {"absence_proven_after": 600}


def look_up(desk, operation):
    return desk.run(ledger.request_lookup(access=desk.access(desk.reviewer), operation=operation))


def never_sent(desk):
    operation = desk.submit()
    desk.time.advance_to(operation.approval_ends_at)
    return desk.run(operation)


def assert_refused(desk, operation, decision, error, words, **options):
    before = fresh(operation).revision
    with pytest.raises(error, match=words):
        desk.decide(operation, decision, **options)
    assert fresh(operation).revision == before


def test_a_case_has_a_reason_and_a_deadline(desk):
    operation = desk.case()
    assert (operation.held_reason, operation.next_action_at) == ("budget_spent", None)
    assert operation.review_due_at == operation.held_at + desk.organization.review_deadline


def test_a_lookup_attaches_the_receipt_and_the_case_waits_for_confirm(desk):
    operation = look_up(desk, desk.case())
    assert (operation.state, operation.receipt_arrived) == ("needs_review", True)
    assert operation.attempts.last().requested_by == desk.reviewer
    operation = desk.decide(operation, "confirm")
    assert (operation.confirmed_by, operation.held_reason) == ("receipt", "")
    assert operation.status.message == f"Received as {desk.stored(operation)[0].request_id}"


def test_a_double_click_makes_one_lookup_and_no_write(desk):
    operation = desk.case(stored=False)
    before = desk.calls(operation)
    ledger.request_lookup(access=desk.access(desk.reviewer), operation=operation)
    assert desk.calls(look_up(desk, operation)) == [*before, "lookup"]


def test_a_typed_request_id_is_checked_and_the_confirmation_says_whose_word_it_is(desk):
    operation = desk.case()
    request_id = desk.stored(operation)[0].request_id
    operation = desk.decide(operation, "confirm", request_id=f" {request_id} ")
    assert operation.status.message == f"Received as {request_id}. Confirmed by a reviewer, without a receipt."
    event = operation.events.last()
    assert (operation.confirmed_by, event.actor) == ("reviewer", desk.reviewer)
    assert f"{request_id} is this report" in event.note


def test_a_typed_request_id_that_cannot_be_checked_is_recorded_as_unchecked(desk):
    operation = desk.case()
    desk.sandbox.configure(outage="gateway_timeout")
    assert "could not be checked" in desk.decide(operation, "confirm", request_id="SR-7").events.last().note


def test_confirm_refuses_a_missing_wrong_or_taken_request_id(desk):
    operation, other = desk.case(), desk.settled()
    assert_refused(desk, operation, "confirm", Invalid, "Enter the service's request number")
    assert_refused(desk, operation, "confirm", Invalid, "200 characters", request_id="7" * 201)
    assert_refused(desk, operation, "confirm", NotAllowedNow, "no request SR-0", request_id="SR-0")
    assert_refused(desk, operation, "confirm", NotAllowedNow, "another re", request_id=other.request_id)
    desk.sandbox.configure(outage="gateway_timeout")
    assert_refused(desk, operation, "confirm", NotAllowedNow, "already confirms", request_id=other.request_id)


def test_confirm_cannot_contradict_the_receipt(desk):
    operation = look_up(desk, desk.case())
    assert_refused(desk, operation, "confirm", NotAllowedNow, "receipt names", request_id="SR-0")


def test_with_two_request_ids_the_reviewer_picks_one_and_the_other_stays_in_the_queue(desk):
    operation = look_up(desk, desk.case())
    desk.push_receipt(operation, request_id="SR-SECOND")
    assert_refused(desk, operation, "confirm", Invalid, "number to keep")
    operation = desk.decide(operation, "confirm", request_id="SR-SECOND")
    assert (operation.request_id, operation.held_reason) == ("SR-SECOND", "second_request")


def test_not_created_without_proof_is_shown_as_the_reviewers_finding(desk):
    operation = desk.decide(desk.case(stored=False), "not_created")
    assert (operation.state, operation.held_reason, operation.status.dispatch) == ("closed", "", "maybe")
    assert operation.status.message.endswith("That is the reviewer's finding, not proof.")


def test_not_created_waits_for_the_bound_and_an_empty_lookup_after_it_is_proof(desk):
    desk.use_contract(BOUNDED)
    operation = look_up(desk, desk.case(stored=False))
    assert_refused(desk, operation, "not_created", NotAllowedNow, "too early")
    desk.time.advance(700)
    operation = desk.decide(look_up(desk, operation), "not_created")
    assert operation.status.message == "Closed by a reviewer. It was found not created, and that is proven."


def test_not_created_is_refused_while_a_call_is_under_way_and_once_a_receipt_exists(desk):
    operation = ledger.request_lookup(access=desk.access(desk.reviewer), operation=desk.case())
    calls = desk.claim()
    assert_refused(desk, operation, "not_created", NotAllowedNow, "under way")
    desk.finish(calls)
    assert_refused(desk, operation, "not_created", NotAllowedNow, "has this request")


def test_unknowable_needs_a_second_reviewer(desk):
    operation = desk.decide(desk.case(), "unknowable")
    assert operation.state == "needs_review"
    assert_refused(desk, operation, "unknowable", Forbidden, "second reviewer")
    operation = desk.decide(operation, "unknowable", desk.reviewer2)
    assert (operation.state, operation.closed_as, operation.status.dispatch) == ("closed", "unknowable", "maybe")


def test_news_voids_a_proposal_of_unknowable(desk):
    operation = desk.decide(desk.case(), "unknowable")
    desk.push_receipt(operation, payload_sha256="0" * 64)
    assert desk.decide(operation, "unknowable", desk.reviewer2).state == "needs_review"


def test_only_what_was_never_sent_can_be_cancelled_and_only_what_was_sent_confirmed(desk):
    assert_refused(desk, desk.case(), "cancel", NotAllowedNow, "may have received")
    operation = never_sent(desk)
    assert_refused(desk, operation, "confirm", NotAllowedNow, "Nothing ever reached", request_id="SR-1")
    assert desk.decide(operation, "cancel").status.message == "Cancelled, never sent"


def test_an_open_outcome_cannot_be_acknowledged_away(desk):
    assert_refused(desk, desk.case(), "acknowledge", NotAllowedNow, "still open")


def test_a_resubmission_is_a_new_linked_operation_on_the_reviewers_approval(desk):
    original = desk.case(stored=False)
    assert_refused(desk, original, "resubmit", NotAllowedNow, "Settle it as not created first")
    desk.decide(desk.decide(original, "not_created"), "resubmit")
    again = desk.run(original.resubmission)
    assert (again.original, again.author, again.submitter) == (original, desk.staff, desk.reviewer)
    assert [stored.operation_id for stored in desk.sandbox.requests(marker(original))] == [str(again.id)]
    assert_refused(desk, original, "resubmit", NotAllowedNow, "submitted again already")


def test_resubmitting_what_was_never_sent_cancels_the_original(desk):
    original = desk.decide(never_sent(desk), "resubmit")
    assert (original.state, desk.run(original.resubmission).state) == ("cancelled", "confirmed")
    assert desk.sandbox.count() == 1


def test_a_resubmission_meets_the_guard_where_staff_have_reported_it_meanwhile(desk):
    original = desk.decide(desk.case(stored=False), "not_created")
    newer = desk.submit(asset=original.asset)
    assert_refused(desk, original, "resubmit", AlreadyReported, newer.reference)


def test_a_resubmission_is_not_sent_once_the_original_turns_out_to_exist(desk):
    original = desk.decide(desk.decide(desk.case(), "not_created"), "resubmit")
    desk.push_receipt(original)
    again = desk.run(original.resubmission)
    assert (again.may_have_landed, len(desk.sandbox.requests(marker(original)))) == (False, 1)


def test_a_decision_on_an_older_revision_is_refused(desk):
    seen = desk.case()
    desk.push_receipt(seen)
    assert_refused(desk, seen, "not_created", Stale, "has changed", revision=seen.revision)


@pytest.mark.parametrize("note", ["", " \n\x00", "x" * 2001], ids=["empty", "blank", "long"])
def test_a_decision_needs_a_note(desk, note):
    assert_refused(desk, never_sent(desk), "cancel", Invalid, "note", note=note)


def test_nobody_decides_their_own_submission(desk):
    operation = desk.case()
    Grant.objects.create(
        user=desk.staff, organization=desk.organization, role=Role.REVIEWER, all_units=True, all_categories=True
    )
    for decision in ("confirm", "not_created", "unknowable", "cancel", "acknowledge", "resubmit"):
        assert_refused(desk, operation, decision, Forbidden, "your own", user=desk.staff)
    assert Operation.objects.count() == 1


def test_a_resubmission_meets_the_guard_where_an_older_report_has_come_to_light(desk):
    older = desk.decide(desk.case(), "not_created")
    newer = desk.decide(desk.case(stored=False, asset=older.asset), "not_created")
    desk.push_receipt(older)
    assert_refused(desk, newer, "resubmit", AlreadyReported, older.reference)


def test_a_typed_number_is_refused_where_another_cases_receipt_names_it(desk):
    typed_on, owner = desk.case(), desk.case()
    desk.push_receipt(owner)
    desk.sandbox.configure(outage="gateway_timeout")
    assert_refused(desk, typed_on, "confirm", NotAllowedNow, "another report", request_id=fresh(owner).receipt_ids[0])


def test_a_case_whose_number_has_confirmed_another_can_still_be_settled(desk):
    first, second = desk.case(), desk.case()
    for case in (first, second):
        desk.push_receipt(case, request_id="SR-9")
    desk.decide(first, "confirm")
    assert_refused(desk, second, "confirm", NotAllowedNow, "already confirms another")
    desk.decide(second, "unknowable")
    closed = desk.decide(second, "unknowable", user=desk.person("another", Role.REVIEWER))
    assert (closed.state, closed.held_reason) == ("closed", "")
