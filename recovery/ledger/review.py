"""Reviewers' decisions. The rules say which are allowed; none of them is a plain retry."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from functools import partial

from django.db import transaction

from recovery.authority.access import Access
from recovery.authority.models import Grant
from recovery.errors import Forbidden, Invalid, NotAllowedNow, Stale
from recovery.ledger import fence_status, typed_numbers
from recovery.ledger.acceptance import Intent, accept
from recovery.ledger.batch import Entry
from recovery.ledger.corrections import latest_version_of, obstacle_to_correcting
from recovery.ledger.discrepancies import mark_missing
from recovery.ledger.notes import required_note
from recovery.ledger.permission import require_reviewer
from recovery.ledger.steps import Step, add_step, carry_over, obstacle_to_repeating
from recovery.ledger.unit_of_work import CHUNK, lock_submission, locked, locked_entry
from recovery.models import Operation
from recovery.rules import numbers, payload
from recovery.rules.facts import Facts
from recovery.rules.outcomes import despite_cancel
from recovery.rules.reasons import Reason
from recovery.rules.review_options import Decision, objection, objection_to_new_version
from recovery.rules.schedule import FIRST_WAIT
from recovery.rules.states import Action, Answer, ClosedAs, ConfirmedBy, NumberCheck, State

OWN_SUBMISSION = "You cannot decide on your own submission. Another reviewer must."
OWN_PROPOSAL = "You proposed this. A second reviewer must approve it."
STALE = "This case has changed since you opened it. Read it again, then decide."


def request_lookup(*, access: Access, operation: Operation) -> Operation:
    """One more lookup, on the reviewer's authority and outside the automatic budget."""
    require_reviewer(access, operation)
    with locked_entry(operation) as entry:
        _require_allowed(entry, Decision.LOOKUP)
        _look_up(entry, access, "")
    return entry.operation


def request_lookups(*, access: Access, operations: Iterable[Operation], note: str = "") -> list[Operation]:
    """The same for many cases. Returns those that were queued, and skips those where the rules object."""
    by_provider = defaultdict(list)
    for operation in operations:
        require_reviewer(access, operation)
        by_provider[operation.provider_id].append(operation.pk)
    queued = []
    for provider_id, ids in sorted(by_provider.items()):  # a caller's transaction keeps these locks, so order matters
        for start in range(0, len(ids), CHUNK):
            with locked(provider_id) as batch:
                for entry in batch.enter(ids[start : start + CHUNK]):
                    if not objection(Decision.LOOKUP, entry.facts, batch.now):
                        _look_up(entry, access, note)
                        queued.append(entry.operation)
    return queued


def resolve(
    *,
    access: Access,
    operation: Operation,
    revision: int,
    decision: Decision,
    note: str,
    request_id: str = "",
    check: str = "",
    separate_problem: bool = False,
    verdict: NumberCheck = NumberCheck.UNCHECKED,
) -> Operation:
    """`verdict` is what the provider's record showed of a typed request id. `check`, its words, go with the note."""
    grant = require_decider(access, operation, decision)
    note, successor = required_note(note), None
    with transaction.atomic():
        if decision == Decision.RESUBMIT:
            lock_submission(access, latest_version_of(operation).asset)
        with locked_entry(operation) as entry:
            if entry.operation.revision != revision:
                raise Stale(_what_changed(entry.operation, access, revision))
            _require_allowed(entry, decision)
            if refusal := left_to_another(access, entry.operation, decision):
                raise Forbidden(refusal)
            match decision:
                case Decision.LOOKUP:
                    _look_up(entry, access, note)
                case Decision.CONFIRM:
                    _confirm(entry, access, f"{note}\n\n{check}".strip(), request_id, verdict)
                case Decision.NOT_CREATED:
                    _close_as_not_created(entry, access, note)
                case Decision.UNKNOWABLE:
                    _accept_as_unknowable(entry, access, note)
                case Decision.CANCEL:
                    _cancel(entry, access, note)
                case Decision.ACKNOWLEDGE:
                    _acknowledge(entry, access, note)
                case Decision.RESEND:
                    _resend(entry, access, note)
                case Decision.RESUBMIT if operation.parent_id:
                    _repeat_step(entry, access, grant, note, Step.again(entry.operation), Reason.RESUBMITTED)
                case Decision.RESUBMIT:
                    successor = _resubmit(entry, access, note, separate_problem)
        if successor:
            carry_over(access, grant, entry.operation, successor)
    return entry.operation


def approve_version(*, access: Access, operation: Operation, revision: int, version: int, note: str) -> Operation:
    """Approve a held correction anew, for the request's version that the reviewer has seen. Returns the new one."""
    grant = require_decider(access, operation, Decision.RESUBMIT)
    note = required_note(note)
    with locked_entry(operation) as entry:
        if entry.operation.revision != revision:
            raise Stale(STALE)
        if found := objection_to_new_version(_facts_with_successor(entry), entry.batch.now):
            raise NotAllowedNow(found.sentence)
        step = replace(Step.again(entry.operation), version=version)
        return _repeat_step(entry, access, grant, note, step, Reason.VERSION_APPROVED)


def require_decider(access: Access, operation: Operation, decision: Decision) -> Grant:
    grant = require_reviewer(access, operation)
    if decision != Decision.LOOKUP and access.user.pk in operation.cannot_decide:
        raise Forbidden(OWN_SUBMISSION)
    return grant


def left_to_another(access: Access, operation: Operation, decision: Decision) -> str:
    """Why a decision that the rules allow is not this reviewer's to make, if it is not."""
    if decision == Decision.UNKNOWABLE and operation.unknowable_proposed_by_id == access.user.pk:
        return OWN_PROPOSAL
    is_for_owner = decision == Decision.ACKNOWLEDGE and operation.held_reason == Reason.WITHDRAWN
    if is_for_owner and operation.owner not in (None, access.user):
        return f"That is for the case's owner, {operation.owner}. Claim the case to take it over."
    return ""


def _what_changed(operation: Operation, access: Access, seen: int) -> str:
    latest = operation.events.filter(revision__gt=seen, actor__isnull=False).exclude(actor=access.user).last()
    return f"{latest.actor} was here first. {latest} {STALE}" if latest else STALE


def _require_allowed(entry: Entry, decision: Decision) -> None:
    facts = _facts_with_successor(entry) if decision == Decision.RESUBMIT else entry.facts
    if found := objection(decision, facts, entry.batch.now):
        raise NotAllowedNow(found.sentence)


def _facts_with_successor(entry: Entry) -> Facts:
    return entry.facts_with(resubmitted=entry.operation.resubmission is not None)


def _acknowledge(entry: Entry, access: Access, note: str) -> None:
    entry.release()
    if entry.operation.state == State.CONFIRMED and not entry.operation.missing_as:
        _overrule(entry.operation)
    entry.apply(Reason.ACKNOWLEDGED, actor=access.user, note=note)


def _overrule(operation: Operation) -> None:
    """A reviewer has settled that the job is the contractor's after all."""
    if operation.answer == Answer.NOT_OURS:
        operation.answer, operation.refusal = "", ""


def _resend(entry: Entry, access: Access, note: str) -> None:
    """A worker makes the checks and sends it. The contractor then has as long to answer as at first."""
    if fence_status.is_fenced():
        raise NotAllowedNow("Nothing is sent until an admin lifts the fence around the restored records.")
    operation = entry.operation
    operation.resend_by, operation.resend_token_id = access.user, access.token.pk if access.token else None
    operation.recovery_ends_at = entry.batch.now + timedelta(seconds=operation.terms.can.answers_within or 0)
    entry.release()
    transition = operation.resend if operation.state == State.NEEDS_REVIEW else None
    entry.apply(Reason.RESEND_REQUESTED, transition, actor=access.user, note=note)


def _look_up(entry: Entry, access: Access, note: str) -> None:
    if not entry.operation.lookup_requested_by_id:
        entry.operation.lookup_requested_by = access.user
        entry.apply(Reason.LOOKUP_REQUESTED, actor=access.user, note=note)


def _confirm(entry: Entry, access: Access, note: str, typed: str, verdict: NumberCheck) -> None:
    operation = entry.operation
    by = ConfirmedBy.RECEIPT if operation.receipt_arrived else ConfirmedBy.REVIEWER
    if operation.action == Action.CREATE:
        request_id = _number_for(entry, typed, proven=by == ConfirmedBy.RECEIPT or verdict == NumberCheck.OURS)
        operation.number_check = "" if by == ConfirmedBy.RECEIPT or not request_id else verdict
        if operation.answer and operation.receipt_ids:
            operation.receipt_ids = [request_id]  # any other was mistyped
        if operation.number_unchecked and entry.batch.provider.terms.can.number_check:
            operation.number_check_at = entry.batch.now + FIRST_WAIT
    else:  # a step has no number of its own to type
        request_id = next(iter(operation.receipt_ids), "" if operation.action == Action.EMAIL else operation.target)
    reason = Reason.CONFIRMED_ON_RECEIPT if operation.receipt_arrived else Reason.CONFIRMED_ON_WORD
    entry.add_finding(reason, request_id)
    # What the confirmation does not deal with stays in the queue, with its owner.
    remains = Reason.SECOND_REQUEST if len(operation.receipt_ids) > 1 else None
    remains = remains or (despite_cancel(operation.action) if operation.cancel_requested else None)
    if not remains and operation.state == State.CONFIRMED and operation.is_reported_otherwise:
        remains = Reason.RECEIPT_AFTER_END  # it was sent again in the belief that the service did not have it
    if not remains and operation.state == State.CONFIRMED and operation.answer == Answer.NOT_OURS:
        remains = Reason.NOT_OURS
    if not (remains or operation.withdrawing):
        entry.release()
    if operation.state != State.CONFIRMED:
        _overrule(operation)
    if operation.state == State.CONFIRMED:
        operation.request_id, operation.confirmed_by = request_id, by
        entry.apply(Reason.NUMBER_REPLACED, actor=access.user, note=note)
    else:
        entry.apply(reason, partial(operation.confirm, request_id, by), actor=access.user, note=note)
    if remains:
        entry.hold(remains)


def _number_for(entry: Entry, typed: str, *, proven: bool) -> str:
    operation, receipts = entry.operation, entry.operation.receipt_ids
    request_id = numbers.among(typed, receipts) if typed else ""
    if receipts and request_id and request_id not in receipts:
        raise NotAllowedNow(f"The service's receipt names {' and '.join(receipts)}, not {request_id}.")
    if not request_id and len(receipts) > 1:
        raise Invalid({"request_id": f"Enter the request number to keep: {' or '.join(receipts)}."})
    if not (request_id or operation.receipt_arrived or (operation.by_link and not operation.number_wrong)):
        raise Invalid({"request_id": "Enter the service's request number. No matching receipt is attached."})
    if not (request_id := request_id or next(iter(receipts), "")):
        return ""
    if request_id == operation.wrong_id and not proven:
        raise NotAllowedNow(f"{request_id} is the number that was found to be wrong.")
    if not typed_numbers.is_free(entry, request_id, proven=proven):
        raise NotAllowedNow(f"{request_id} already confirms another request.")
    other_cases = entry.other_requests.exclude(held_reason="")
    if not receipts and other_cases.filter(receipt_ids__contains=[request_id]).exists():
        raise NotAllowedNow(f"The service's receipt for another report names {request_id}. Check the number.")
    return request_id


def _close_as_not_created(entry: Entry, access: Access, note: str) -> None:
    if not entry.operation.may_have_landed or entry.facts.absence_proven:
        _close(entry, access, note, ClosedAs.PROVEN_ABSENT, Reason.PROVEN_ABSENT)
    else:
        _close(entry, access, note, ClosedAs.NOT_CREATED, Reason.FOUND_NOT_CREATED)


def _accept_as_unknowable(entry: Entry, access: Access, note: str) -> None:
    operation = entry.operation
    if operation.unknowable_proposed_by_id is None:
        operation.unknowable_proposed_by = access.user
        entry.apply(Reason.UNKNOWABLE_PROPOSED, actor=access.user, note=note)
    else:
        _close(entry, access, note, ClosedAs.UNKNOWABLE, Reason.UNKNOWABLE_ACCEPTED)


def _close(entry: Entry, access: Access, note: str, closed_as: ClosedAs, reason: Reason) -> None:
    entry.add_finding(reason)
    if not entry.operation.withdrawing:
        entry.release()
    if entry.operation.state == State.CONFIRMED:
        mark_missing(entry, closed_as)
        entry.apply(reason, actor=access.user, note=note)
    else:
        entry.apply(reason, partial(entry.operation.close, closed_as), actor=access.user, note=note)


def _cancel(entry: Entry, access: Access, note: str) -> None:
    entry.release()
    entry.apply(Reason.CANCELLED, entry.operation.cancel, actor=access.user, note=note)


def _resubmit(entry: Entry, access: Access, note: str, separate_problem: bool) -> Operation:
    """The same content under a new id, on this reviewer's approval. The original ends in the same transaction."""
    operation, latest = entry.operation, latest_version_of(entry.operation)
    operation.superseded = True
    _make_way(entry, access, note, Reason.RESUBMITTED)
    intent = Intent(
        unit=operation.unit,
        asset=latest.asset,
        category=latest.category,
        consequence=operation.consequence,
        content=operation.corrected_content,
        sha256=operation.intent_sha256,
        separate_problem=separate_problem,
        author=operation.author,
        original=operation,
    )
    return accept(access=access, operation_id=payload.successor_id(operation.id), intent=intent)


def _repeat_step(entry: Entry, access: Access, grant: Grant, note: str, step: Step, reason: Reason) -> Operation:
    assert entry.operation.parent_id is not None
    request = entry.batch.entry(entry.operation.parent_id)
    if obstacle := obstacle_to_repeating(entry.operation, request.operation):
        raise NotAllowedNow(obstacle)
    if step.action == Action.AMEND and (obstacle := obstacle_to_correcting(request.operation, but_for=entry.operation)):
        raise NotAllowedNow(obstacle)
    _make_way(entry, access, note, reason)
    return add_step(request, access, grant, step)


def _make_way(entry: Entry, access: Access, note: str, reason: Reason) -> None:
    if entry.operation.state == State.NEEDS_REVIEW:
        end = _close_as_not_created if entry.operation.may_have_landed else _cancel
        end(entry, access, note)
    elif entry.operation.missing_as and not entry.operation.withdrawing:
        entry.release()
    entry.apply(reason, actor=access.user, note=note)
