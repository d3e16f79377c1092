"""What each decision of a reviewer, and each wish of staff, writes, and who may make it."""

from datetime import timedelta

import pytest

from recovery import ledger
from recovery.authority.models import Role, Scope
from recovery.errors import Forbidden, Invalid, NotAllowedNow, Stale
from recovery.ledger import review
from recovery.models.fence import Home
from tests.support import acts
from tests.support.desk import fresh
from tests.support.history import evidence, refuses, since, stands
from tests.support.intents import with_token
from tests.support.replies import EMPTY, LOST, TOKEN, absent, answer, confirmed, held, push, receipt


def resolve(desk, case, decision, user=None, **options):
    options = {"revision": fresh(case).revision, "note": "Why."} | options
    return ledger.resolve(access=desk.access(user or desk.reviewer), operation=case, decision=decision, **options)


def never_sent(desk):
    operation = desk.submit()
    desk.time.advance(2 * 86400)
    desk.claim()
    return fresh(operation)


def test_confirming_on_a_reviewers_word(bare):
    confirmed(bare, "SR-1")
    other, case = held(bare), held(bare)
    push(bare, other, receipt(other, "SR-2"))
    refuses(Invalid, "Enter the service's request number", resolve, bare, case, "confirm")
    refuses(NotAllowedNow, "SR-1 already confirms", resolve, bare, case, "confirm", request_id="SR-1")
    refuses(NotAllowedNow, "another report names SR-2", resolve, bare, case, "confirm", request_id="SR-2")
    resolve(bare, case, "confirm", request_id="SR-3", check="It exists.")
    assert since(case) == ["confirmed_on_word > confirmed by reviewer: Why.\n\nIt exists."]
    assert evidence(case)[1:] == ["reviewer confirmed_on_word SR-3"]
    stands(case, request_id="SR-3", confirmed_by="reviewer", held_reason="")
    other = fresh(other)
    resolve(bare, other, "confirm")
    assert since(other) == ["confirmed_on_receipt > confirmed by reviewer: Why."]
    stands(other, request_id="SR-2", confirmed_by="receipt", held_reason="")


def test_confirming_one_of_two_receipts_keeps_the_case(bare):
    case = held(bare)
    case = push(bare, case, receipt(case, "SR-1", "SR-2"))
    refuses(Invalid, "SR-1 or SR-2", resolve, bare, case, "confirm")
    refuses(NotAllowedNow, "SR-1 and SR-2, not SR-3", resolve, bare, case, "confirm", request_id="SR-3")
    resolve(bare, case, "confirm", request_id="SR-2")
    assert since(case)[1:] == ["second_request held"]
    case = stands(case, request_id="SR-2", held_at=case.held_at)
    stands(resolve(bare, case, "acknowledge"), held_reason="")
    assert since(case) == ["acknowledged by reviewer: Why."]


def test_confirming_what_staff_wished_to_cancel_keeps_the_case(bare):
    case = ledger.cancel(access=bare.access(bare.staff), operation=held(bare))
    stands(resolve(bare, case, "confirm", request_id="SR-1"), held_reason="created_despite_cancel")
    step = held(bare, acts.correct(bare, resolve(bare, case, "acknowledge")))
    ledger.cancel(access=bare.access(bare.staff), operation=step)
    stands(resolve(bare, step, "confirm", request_id="typed"), held_reason="applied_despite_cancel", request_id="SR-1")


def test_not_created_is_called_proven_only_with_proof(desk):
    desk.use_contract({"verified": "Tested", "lookup": True, "absence_proven_after": 1}, lookups=0, replays=0)
    on_word, proven = held(desk), held(desk)
    desk.time.advance(10)
    resolve(desk, proven, "lookup")
    proven = answer(desk, proven, EMPTY)
    assert proven.events.filter(reason="lookup_requested", note="Why.").exists()
    unsent = never_sent(desk)
    for case, closed_as, reason in [
        (on_word, "not_created", "found_not_created"),
        (proven, "proven_absent", "proven_absent"),
        (unsent, "proven_absent", "proven_absent"),
    ]:
        stands(resolve(desk, case, "not_created"), closed_as=closed_as, held_reason="")
        assert (since(case), evidence(case)[-1]) == ([f"{reason} > closed by reviewer: Why."], f"reviewer {reason}")


def test_unknowable_takes_two_reviewers(bare):
    case = held(bare)
    resolve(bare, case, "unknowable")
    refuses(Forbidden, "second reviewer", resolve, bare, case, "unknowable")
    stands(resolve(bare, case, "unknowable", bare.reviewer2), closed_as="unknowable")
    assert since(case) == ["unknowable_proposed by reviewer: Why.", "unknowable_accepted > closed by reviewer2: Why."]


def test_cancelling_or_resubmitting_a_case_ends_it_first(desk):
    desk.use_contract({"verified": "Tested", "lookup": True, "absence_proven_after": 1}, lookups=0, replays=0)
    cancelled, unsent, proven = never_sent(desk), never_sent(desk), held(desk)
    refuses(NotAllowedNow, "may have it", resolve, desk, proven, "resubmit")
    desk.time.advance(10)
    proven = answer(desk, resolve(desk, proven, "lookup"), EMPTY)
    stands(resolve(desk, cancelled, "cancel"), held_reason="")
    resolve(desk, unsent, "resubmit"), resolve(desk, proven, "resubmit")
    assert since(cancelled) == ["cancelled > cancelled by reviewer: Why."]
    assert since(unsent) == ["cancelled > cancelled by reviewer: Why.", "resubmitted by reviewer: Why."]
    assert since(proven) == ["proven_absent > closed by reviewer: Why.", "resubmitted by reviewer: Why."]
    assert proven.resubmission.content["description"] == proven.content["description"]
    refuses(NotAllowedNow, "again already", resolve, desk, proven, "resubmit")


def test_a_decision_needs_the_right_reviewer_a_note_and_the_present_revision(bare, other_desk):
    both = bare.person("both", Role.STAFF, Role.REVIEWER)
    bare.use_contract({"lookup": True}, lookups=0)
    case = held(bare, bare.submit(user=both))
    narrow = {"all_units": False, "units": ["front-desk"], "all_categories": False, "categories": ["streetlight"]}
    outsiders = [
        bare.access(bare.staff),
        bare.access(bare.person("potholes", Role.REVIEWER, **narrow | {"categories": ["pothole"]})),
        bare.access(bare.person("parks", Role.REVIEWER, **narrow | {"units": ["parks"]})),
        other_desk.access(other_desk.reviewer),
        with_token(bare, bare.reviewer, scopes=[Scope.SUBMIT]),
    ]
    acts_on_a_case = [
        (ledger.resolve, {"revision": case.revision, "decision": "not_created", "note": "Why."}),
        (ledger.approve_version, {"revision": case.revision, "version": 1, "note": "Why."}),
        (ledger.request_lookup, {}),
        (ledger.assign, {"owner": None}),
        (ledger.snooze, {"period": None}),
    ]
    for access in outsiders:
        refuses(Forbidden, ".", ledger.request_lookups, access=access, operations=[case])
        for act, options in acts_on_a_case:
            refuses(Forbidden, ".", act, access=access, operation=case, **options)
    refuses(Forbidden, "your own", resolve, bare, case, "not_created", both)
    refuses(Invalid, "Write a note", resolve, bare, case, "not_created", note=" \0 ")
    refuses(Invalid, "It has 2,001", resolve, bare, case, "not_created", note="x" * 2001)
    refuses(Stale, "has changed", resolve, bare, case, "not_created", revision=case.revision - 1)
    refuses(NotAllowedNow, "may have received", resolve, bare, case, "cancel")
    assert since(case) == []
    resolve(bare, case, "lookup", both, note="x" * 2000)
    stands(resolve(bare, case, "not_created", bare.person("ours", Role.REVIEWER, **narrow)), lookup_requested_by=None)
    refuses(NotAllowedNow, "not an open case", ledger.request_lookup, access=bare.access(both), operation=case)
    refuses(NotAllowedNow, "not an open case", ledger.assign, access=bare.access(both), operation=case, owner=None)


def test_a_snooze_ends_when_it_says(bare):
    case, access = held(bare), bare.access(bare.reviewer)
    ledger.snooze(access=access, operation=case, period=timedelta(hours=1))
    assert timedelta(minutes=59) < fresh(case).snoozed_until - bare.time.now() < timedelta(hours=1)
    ledger.snooze(access=access, operation=case, period=None)
    stands(case, snoozed_until=None, revision=case.revision)


def test_nothing_is_decided_on_a_ledger_that_has_moved(desk):
    operation = desk.submit()
    Home.objects.update(timeline="other")
    refuses(NotAllowedNow, "just restored", ledger.cancel, access=desk.access(desk.staff), operation=operation)


def test_a_cancellation_is_a_fact_only_where_nothing_may_have_landed(bare):
    done, sent, unsent = confirmed(bare), held(bare), never_sent(bare)
    for operation, user in [(unsent, bare.staff), (sent, bare.reviewer)] * 2:
        ledger.cancel(access=bare.access(user), operation=operation)
    assert (since(unsent), since(sent)) == (["cancelled > cancelled by staff"], ["cancel_requested by reviewer"])
    stands(unsent, cancel_requested=True, held_reason="")
    stands(sent, cancel_requested=True, state="needs_review")
    refuses(NotAllowedNow, "too late", ledger.cancel, access=bare.access(bare.staff), operation=done)


@pytest.mark.parametrize("act", [ledger.cancel, ledger.stop_for_phoning, ledger.record_phone_report])
def test_only_its_own_people_can_stop_a_request(desk, other_desk, act):
    operation, more = desk.submit(), {"note": "Called."} if act is ledger.record_phone_report else {}
    elsewhere = {"all_categories": False, "categories": ["pothole"]}
    outsiders = [desk.access(desk.person(role, role, **elsewhere)) for role in (Role.ADMIN, Role.EVIDENCE)]
    outsiders += [desk.access(desk.person("potholes", Role.STAFF, Role.REVIEWER, **elsewhere))]
    outsiders += [other_desk.access(other_desk.staff), with_token(desk, desk.staff, scopes=[Scope.READ])]
    for access in outsiders:
        refuses(Forbidden, ".", act, access=access, operation=operation, **more)
    here = {"all_units": False, "units": ["front-desk"], "all_categories": False, "categories": ["streetlight"]}
    access = with_token(desk, desk.person("both", Role.STAFF, Role.REVIEWER, **here), scopes=[Scope.SUBMIT])
    stands(act(access=access, operation=operation, **more), state="cancelled")


def test_staff_cannot_cancel_a_withdrawal(desk):
    withdrawal = acts.withdraw(desk, confirmed(desk))
    refuses(Forbidden, "review", ledger.cancel, access=desk.access(desk.staff), operation=withdrawal)


def test_phoning_stops_every_way_of_sending_and_is_recorded_once(bare):
    closed, access = absent(bare), bare.access(bare.staff)
    refuses(Invalid, "note", ledger.record_phone_report, access=access, operation=closed, note="")
    for _ in range(2):
        ledger.record_phone_report(access=access, operation=closed, note="Called.")
    refuses(NotAllowedNow, "already", ledger.record_phone_report, access=access, operation=closed, note="Twice.")
    assert since(closed) == ["cancel_requested by staff", "phoned by staff: Called."]
    stands(closed, phoned_at=closed.events.last().created_at)
    refuses(NotAllowedNow, "by phone", resolve, bare, closed, "resubmit")


def test_nothing_is_phoned_through_that_the_service_has(bare):
    def refused(operation, words):
        refuses(NotAllowedNow, words, ledger.stop_for_phoning, access=bare.access(bare.staff), operation=operation)

    on_word, with_receipt, original = resolve(bare, held(bare), "confirm", request_id="SR-9"), held(bare), absent(bare)
    for operation in (on_word, push(bare, with_receipt, receipt(with_receipt, "SR-8"))):
        refused(operation, "has this request already")
    again = answer(bare, resolve(bare, original, "resubmit").resubmission, LOST)
    refused(original, f"{again.reference} has taken the place")
    push(bare, original, receipt(original))
    refused(again, f"turned out to have {original.reference}")
    refused(answer(bare, bare.submit(), TOKEN), "has this request already")
    refused(acts.correct(bare, on_word), "Only a request")


def test_lookups_are_asked_for_once_each_and_only_where_there_are_any(desk, monkeypatch):
    monkeypatch.setattr(review, "CHUNK", 2)
    desk.use_contract({})
    without, access = held(desk), desk.access(desk.reviewer)
    refuses(NotAllowedNow, "no lookup", ledger.request_lookup, access=access, operation=without)
    desk.use_contract({"lookup": True}, lookups=0)
    cases = [held(desk) for _ in range(3)]
    queued = ledger.request_lookups(access=access, operations=[without, *cases])
    assert sorted(one.pk for one in queued) == sorted(one.pk for one in cases)
    assert since(cases[0]) == ["lookup_requested by reviewer"]


def test_any_reviewer_may_acknowledge_an_ordinary_case(desk):
    request = confirmed(desk)
    push(desk, request, receipt(request, "SR-2"))
    ledger.assign(access=desk.access(desk.reviewer), operation=request, owner=desk.reviewer2)
    stands(resolve(desk, request, "acknowledge"), held_reason="")


def test_a_reviewers_token_with_the_scope_is_enough(bare):
    case, access = held(bare), with_token(bare, bare.reviewer, scopes=[Scope.REVIEW])
    ledger.assign(access=access, operation=case, owner=bare.reviewer)
    ledger.set_switch(access=access, provider=bare.provider, name="lookups", on=False, note="Slow.")
    push(bare, case, receipt(case, operation_id="no id"))
    stray = ledger.acknowledge_unmatched(access=access, receipt=bare.provider.unmatched_receipts.get(), note="Seen.")
    assert (fresh(case).owner, bare.provider.switches.get().lookups, stray.note) == (bare.reviewer, False, "Seen.")


def test_a_stale_decision_names_whoever_else_acted_since(bare):
    case = held(bare)
    refuses(Stale, "^This case has changed", resolve, bare, case, "not_created", revision=case.revision - 1)
    resolve(bare, case, "unknowable", bare.reviewer2)
    refuses(Stale, "^This case has", resolve, bare, case, "not_created", bare.reviewer2, revision=case.revision)
    push(bare, case, receipt(case))
    refuses(Stale, "^demo-reviewer2 was here first", resolve, bare, case, "confirm", revision=case.revision)
