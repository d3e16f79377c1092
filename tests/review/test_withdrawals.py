"""Withdrawals, and the three things that "cancelled" can mean."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from intake.requests import phone_script
from recovery import ledger, repairs
from recovery.errors import AlreadyReported, Forbidden, Invalid, NotAllowedNow, NoWithdrawals
from review.withdrawals import proposals
from tests.support import acts
from tests.support.desk import FULL_CONTRACT, fresh


def statuses(desk):
    return [stored.status for stored in desk.sandbox.requests()]


def stays_open(desk, request):
    with pytest.raises(NotAllowedNow, match="stays open"):
        desk.decide(request, "acknowledge")
    return fresh(request).held_reason


def test_a_proposal_sends_nothing_and_puts_the_request_in_the_queue(desk):
    request = desk.settled()
    acts.propose(desk, request)
    desk.run()
    assert (statuses(desk), stays_open(desk, request)) == (["open"], "withdrawal_proposed")


def test_the_proposer_cannot_approve_and_staff_can_do_neither(desk):
    request = desk.settled()
    with pytest.raises(Forbidden):
        acts.propose(desk, request, desk.staff)
    proposal = acts.propose(desk, request)
    for person in (desk.reviewer, desk.staff):
        with pytest.raises(Forbidden):
            acts.approve(desk, proposal, person)
    with pytest.raises(Forbidden):
        ledger.cancel(access=desk.access(desk.staff), operation=acts.approve(desk, proposal))


def test_repeating_a_proposal_or_an_approval_makes_one_withdrawal(desk):
    request = desk.settled()
    proposal = acts.propose(desk, request)
    assert acts.propose(desk, request) == proposal
    assert acts.approve(desk, proposal) == acts.approve(desk, proposal)
    with pytest.raises(NotAllowedNow, match="under way"):
        acts.propose(desk, request, desk.reviewer2)
    desk.run()
    [withdrawal] = acts.at_provider(desk, request).withdrawals
    assert withdrawal.payload["reason"] == "It was reported twice."


def test_a_withdrawal_is_not_sent_once_its_proposer_has_lost_permission(desk):
    step = acts.withdraw(desk, desk.settled())
    User.objects.filter(pk=desk.reviewer.pk).update(is_active=False)
    assert (desk.run(step).held_reason, statuses(desk)) == ("permission_revoked", ["open"])


def test_the_duplicate_is_withdrawn_and_the_confirmed_request_stays(desk):
    request, second = acts.duplicated(desk)
    desk.run(acts.withdraw(desk, request))
    assert statuses(desk) == ["open", "withdrawn"]
    request = desk.decide(request, "acknowledge")
    assert request.status.message == f"Received as {request.request_id}. The duplicate {second} was withdrawn."
    with pytest.raises(AlreadyReported):
        desk.submit(asset=request.asset)


def test_staff_are_given_the_number_that_still_stands(desk):
    request, second = acts.duplicated(desk)
    step = acts.withdraw(desk, request, request_id=request.request_id)
    desk.sandbox.script(str(step.id), "drop_after")
    desk.work()
    assert repairs.read(fresh(request)).is_closed
    desk.run(step)
    desk.decide(request, "acknowledge")
    with pytest.raises(AlreadyReported):
        desk.submit(asset=request.asset)
    assert fresh(request).status.headline == f"Received as {second}"
    assert desk.run(acts.correct(desk, request)).request_id == second


def test_only_one_of_the_requests_own_numbers_can_be_withdrawn(desk):
    request, other = desk.settled(), desk.settled()
    with pytest.raises(Invalid):
        acts.propose(desk, request, request_id=other.request_id)


def test_nothing_is_withdrawn_while_the_outcome_is_open_or_nothing_was_created(desk):
    for request in (desk.case(), desk.settled("invalid")):
        with pytest.raises(NotAllowedNow):
            acts.propose(desk, request)


def test_the_case_stays_open_until_its_owner_acknowledges_the_confirmed_withdrawal(desk):
    request = desk.settled()
    step = acts.withdraw(desk, request)
    ledger.assign(access=desk.access(desk.reviewer), operation=request, owner=desk.reviewer2)
    assert stays_open(desk, request) == "withdrawal_approved"
    desk.run(step)
    assert fresh(request).held_reason == "withdrawn"
    with pytest.raises(Forbidden, match="owner"):
        desk.decide(request, "acknowledge")
    request = desk.decide(request, "acknowledge", desk.reviewer2)
    assert (request.state, request.held_reason) == ("confirmed", "")
    assert desk.submit(asset=request.asset).state == "ready"


def test_a_withdrawal_whose_outcome_is_unknown_never_makes_the_request_look_resolved(desk):
    desk.use_contract({})
    request = desk.settled()
    step = acts.withdraw(desk, request)
    desk.sandbox.script(str(step.id), "drop_before")
    assert desk.run(step).state == "needs_review"
    assert stays_open(desk, request) == "withdrawal_approved"
    assert fresh(request).status.headline == f"Received as {request.request_id}"
    desk.decide(step, "not_created")
    assert fresh(request).held_reason == "withdrawal_failed"
    with pytest.raises(NotAllowedNow, match="two reviewers"):
        desk.decide(step, "resubmit")


def test_a_withdrawal_that_times_out_is_recovered_by_itself(desk):
    request = desk.settled()
    desk.use_contract(FULL_CONTRACT, call_timeout=1)
    step = acts.withdraw(desk, request)
    desk.sandbox.script(str(step.id), "hang_after")
    desk.work()
    assert (fresh(step).state, fresh(request).withdrawn_ids) == ("outcome_unknown", [])
    assert (desk.run(step).state, fresh(request).withdrawn_ids) == ("confirmed", [request.request_id])


def test_a_receipt_for_a_withdrawal_that_was_given_up_still_reaches_the_request(desk):
    desk.use_contract({})
    request = desk.settled()
    step = acts.withdraw(desk, request)
    desk.sandbox.script(str(step.id), "drop_after")
    desk.decide(desk.run(step), "not_created")
    desk.push_receipt(step, request_id=step.target)
    assert (fresh(request).held_reason, fresh(request).withdrawn_ids) == ("withdrawn", [request.request_id])


@pytest.mark.parametrize("second_try", ["proposed", "approved", "sent"])
def test_a_late_receipt_overtakes_a_second_try(desk, second_try):
    desk.use_contract({})
    request = desk.settled()
    first = acts.withdraw(desk, request)
    desk.sandbox.script(str(first.id), "drop_after")
    desk.decide(desk.run(first), "not_created")
    proposal = acts.propose(desk, request)
    if second_try != "proposed":
        acts.approve(desk, proposal)
    calls = desk.claim() if second_try == "sent" else []
    desk.push_receipt(first, request_id=first.target)
    desk.finish(calls)
    if second_try == "proposed":
        proposals.drop(access=desk.access(desk.reviewer), proposal=proposal, note="It is gone already.")
    desk.run()
    assert len(desk.sandbox.calls("/withdrawals", kind="write")) == 1 + len(calls)
    assert fresh(request).held_reason == "withdrawn"
    assert desk.decide(request, "acknowledge").held_reason == ""


@pytest.mark.parametrize(
    ("fault", "under_way", "state"),
    [("busy", False, "cancelled"), ("drop_before", False, "needs_review"), ("busy", True, "needs_review")],
)
def test_a_step_is_not_sent_to_a_request_that_has_been_withdrawn(desk, fault, under_way, state):
    request = desk.settled()
    step = acts.correct(desk, request)
    desk.sandbox.script(str(step.id), fault)
    calls = desk.claim()
    desk.finish([] if under_way else calls)
    withdrawal = acts.withdraw(desk, request)
    desk.finish([call for call in desk.claim() if call.operation_id == withdrawal.id])
    desk.finish(calls if under_way else [])
    assert (desk.run(step).state, len(acts.writes(desk, step))) == (state, 1)
    with pytest.raises(NotAllowedNow):
        desk.decide(step, "resubmit")


def test_the_caller_is_not_told_of_a_request_that_has_been_withdrawn(desk, mailbox):
    mailbox.faults = ["busy"]
    request = acts.submit(desk, acts.draft_with(desk, email="caller@example.org"))
    desk.work()
    acts.withdraw(desk, request)
    desk.run()
    [step] = acts.steps_of(request, "email")
    assert (step.state, mailbox.messages) == ("cancelled", [])
    with pytest.raises(NotAllowedNow, match="withdrawn"):
        desk.decide(step, "resubmit")


def test_what_was_held_back_by_a_wish_to_cancel_can_be_sent_once_the_request_is_kept(desk):
    request = acts.submit(desk, acts.draft_with(desk, "drop_after", colours=["red"]))
    desk.work()
    correction, access = acts.correct(desk, request), desk.access(desk.staff)
    ledger.cancel(access=access, operation=request)
    desk.run(request)
    [photo] = acts.steps_of(request, "attach")
    with pytest.raises(NotAllowedNow, match="asked to cancel"):
        ledger.send_again(access=access, operation=photo)
    with pytest.raises(NotAllowedNow, match="asked to cancel"):
        desk.decide(correction, "resubmit")
    desk.decide(request, "acknowledge")
    desk.run(desk.decide(correction, "resubmit").resubmission)
    desk.run(ledger.send_again(access=access, operation=photo))
    stored = acts.at_provider(desk, request)
    assert (len(stored.amendments), len(stored.attachments)) == (1, 1)


def test_the_provider_may_refuse(desk):
    request = desk.settled()
    desk.sandbox.set_status(request.request_id, "in progress")
    step = desk.run(acts.withdraw(desk, request))
    assert (step.state, statuses(desk)) == ("rejected", ["in progress"])
    assert "only an open request" in step.status.message
    assert (fresh(request).held_reason, fresh(request).withdrawn_ids) == ("withdrawal_failed", [])


def test_a_dropped_proposal_cannot_be_approved(desk):
    request = desk.settled()
    proposal = acts.propose(desk, request)
    proposals.drop(access=desk.access(desk.reviewer2), proposal=proposal, note="The crew is on its way.")
    with pytest.raises(NotAllowedNow, match="dropped"):
        acts.approve(desk, proposal)
    assert desk.decide(request, "acknowledge").held_reason == ""


def test_with_no_route_the_manual_steps_are_recorded_as_the_reviewers_word(desk):
    desk.use_contract(FULL_CONTRACT | {"withdrawals": False})
    request, _ = acts.duplicated(desk)
    with pytest.raises(NoWithdrawals):
        acts.propose(desk, request)
    for _ in range(2):
        ledger.record_manual_withdrawal(access=desk.access(desk.reviewer), operation=request, note="Rang the depot.")
    [event] = request.events.filter(reason="withdrawn_by_hand")
    assert (event.actor, event.note, fresh(request).withdrawn_ids) == (desk.reviewer, "Rang the depot.", [])


def test_a_cancellation_before_the_send_is_a_fact_and_takes_the_steps_with_it(desk):
    request = acts.submit(desk, acts.draft_with(desk, colours=["red"]))
    request = ledger.cancel(access=desk.access(desk.staff), operation=request)
    desk.run()
    assert (request.status.message, desk.sandbox.calls()) == ("Cancelled, never sent", [])
    assert [step.state for step in request.steps.all()] == ["cancelled"]


def test_a_wish_to_cancel_says_when_to_expect_news_and_leads_to_a_withdrawal(desk):
    request = acts.submit(desk, acts.draft_with(desk, "drop_after", colours=["red"]))
    desk.work()
    request = ledger.cancel(access=desk.access(desk.staff), operation=request)
    assert "ancelled" not in request.status.message
    promised = request.status.message.partition("Expect news by ")[2]
    minute = request.recovery_ends_at + timedelta(seconds=59)
    assert promised.startswith(f"{timezone.localtime(minute):%H:%M}")
    request = desk.run(request)
    assert request.settled_at < request.recovery_ends_at
    assert (request.held_reason, acts.at_provider(desk, request).attachments) == ("created_despite_cancel", [])
    desk.run(acts.withdraw(desk, request))
    assert desk.decide(request, "acknowledge").status.headline == f"Withdrawn at the service, as {request.request_id}"
    assert statuses(desk) == ["withdrawn"]


@pytest.mark.parametrize("changes", [{}, {"payload_sha256": "0" * 64}], ids=["receipt", "conflict"])
def test_an_ending_that_evidence_contradicts_no_longer_reads_as_true(desk, changes):
    cancelled = ledger.cancel(access=desk.access(desk.staff), operation=desk.submit())
    closed = desk.decide(desk.case(stored=False), "not_created")
    for request in (cancelled, closed, desk.settled("invalid")):
        desk.push_receipt(request, **changes)
        status = desk.decide(request, "acknowledge").status
        assert "this request after all" in status.news
        assert (status.headline.startswith("Earlier recorded as"), status.detail) == (True, "")


def test_a_withdrawal_on_a_reviewers_word_is_not_told_as_the_services(desk):
    request = desk.settled()
    step = acts.withdraw(desk, request)
    desk.sandbox.configure(outage="error_before")
    desk.decide(desk.run(step), "confirm", request_id=request.request_id)
    request = fresh(request)
    assert "A reviewer confirmed a withdrawal without a receipt." in request.status.message
    assert "Our reviewer has recorded your report as withdrawn." in phone_script.sentence(request)
