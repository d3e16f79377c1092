"""Reviewers' decisions. The rules say which are allowed; none of them is a plain retry."""

from dataclasses import replace
from functools import partial

from django.db import transaction

from recovery.authority.access import Access
from recovery.authority.models import Role, Scope
from recovery.errors import Forbidden, Invalid, NotAllowedNow, Stale
from recovery.ledger import locks
from recovery.ledger.accepting import Intent, accept
from recovery.ledger.batch import Entry, locked_entry
from recovery.ledger.notes import required_note
from recovery.models import Evidence, Operation, Source
from recovery.rules import payload
from recovery.rules.decisions import Decision, objection
from recovery.rules.reasons import Reason
from recovery.rules.states import Action, ClosedAs, ConfirmedBy, State

OWN_SUBMISSION = "You cannot decide on your own submission. Another reviewer must."
OWN_PROPOSAL = "You proposed this. A second reviewer must approve it."


def request_lookup(*, access: Access, operation: Operation, note: str = "") -> Operation:
    """One more lookup, on the reviewer's authority and outside the automatic budget."""
    _require_reviewer(access, operation)
    with locked_entry(operation) as entry:
        _require_allowed(entry, Decision.LOOKUP)
        _look_up(entry, access, note)
    return entry.operation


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
) -> Operation:
    """`check` is what the provider said of a typed request id. It is kept with the note."""
    require_decider(access, operation, decision)
    note = required_note(note)
    with transaction.atomic():
        if decision == Decision.RESUBMIT:
            locks.lock_asset(operation.organization_id, operation.asset)
        with locked_entry(operation) as entry:
            if entry.operation.revision != revision:
                raise Stale("This case has changed since you opened it. Read it again, then decide.")
            _require_allowed(entry, decision)
            match decision:
                case Decision.LOOKUP:
                    _look_up(entry, access, note)
                case Decision.CONFIRM:
                    _confirm(entry, access, f"{note}\n\n{check}".strip(), request_id)
                case Decision.NOT_CREATED:
                    _close_as_not_created(entry, access, note)
                case Decision.UNKNOWABLE:
                    _accept_as_unknowable(entry, access, note)
                case Decision.CANCEL:
                    _cancel(entry, access, note)
                case Decision.ACKNOWLEDGE:
                    entry.release()
                    entry.apply(Reason.ACKNOWLEDGED, actor=access.user, note=note)
                case Decision.RESUBMIT:
                    _resubmit(entry, access, note, separate_problem)
    return entry.operation


def require_decider(access: Access, operation: Operation, decision: Decision) -> None:
    _require_reviewer(access, operation)
    if decision != Decision.LOOKUP and access.user.pk in (operation.author_id, operation.submitter_id):
        raise Forbidden(OWN_SUBMISSION)


def _require_reviewer(access: Access, operation: Operation) -> None:
    if operation.organization_id != access.organization.pk:
        raise Forbidden("This case belongs to another organization.")
    access.require_grant(Role.REVIEWER, Scope.REVIEW, unit=operation.unit.code, category=operation.category)


def _require_allowed(entry: Entry, decision: Decision) -> None:
    resubmitted = decision == Decision.RESUBMIT and entry.operation.resubmission is not None
    if found := objection(decision, replace(entry.facts, resubmitted=resubmitted), entry.batch.now):
        raise NotAllowedNow(found.sentence)


def _look_up(entry: Entry, access: Access, note: str) -> None:
    if not entry.operation.lookup_requested_by_id:
        entry.operation.lookup_requested_by = access.user
        entry.apply(Reason.LOOKUP_REQUESTED, actor=access.user, note=note)


def _confirm(entry: Entry, access: Access, note: str, request_id: str) -> None:
    operation, receipts = entry.operation, entry.operation.receipt_ids
    if receipts and request_id and request_id not in receipts:
        raise NotAllowedNow(f"The service's receipt names {' and '.join(receipts)}, not {request_id}.")
    if not request_id and len(receipts) > 1:
        raise Invalid({"request_id": f"Enter the request number to keep: {' or '.join(receipts)}."})
    if not request_id and not operation.receipt_arrived:
        raise Invalid({"request_id": "Enter the service's request number. No matching receipt is attached."})
    request_id = request_id or next(iter(receipts), "")
    if request_id and entry.batch.provider.operations.filter(action=Action.CREATE, request_id=request_id).exists():
        raise NotAllowedNow(f"{request_id} already confirms another request.")

    by = ConfirmedBy.RECEIPT if operation.receipt_arrived else ConfirmedBy.REVIEWER
    reason = Reason.CONFIRMED_ON_RECEIPT if operation.receipt_arrived else Reason.CONFIRMED_ON_WORD
    _add_finding(entry, reason, request_id)
    # What the confirmation does not deal with stays in the queue, with its owner.
    remains = Reason.SECOND_REQUEST if len(receipts) > 1 else None
    remains = remains or (Reason.CREATED_DESPITE_CANCEL if operation.cancel_requested else None)
    if not remains:
        entry.release()
    entry.apply(reason, partial(operation.confirm, request_id, by), actor=access.user, note=note)
    if remains:
        entry.hold(remains)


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
    elif operation.unknowable_proposed_by_id == access.user.pk:
        raise Forbidden(OWN_PROPOSAL)
    else:
        _close(entry, access, note, ClosedAs.UNKNOWABLE, Reason.UNKNOWABLE_ACCEPTED)


def _close(entry: Entry, access: Access, note: str, closed_as: ClosedAs, reason: Reason) -> None:
    _add_finding(entry, reason)
    entry.release()
    entry.apply(reason, partial(entry.operation.close, closed_as), actor=access.user, note=note)


def _cancel(entry: Entry, access: Access, note: str) -> None:
    entry.release()
    entry.apply(Reason.CANCELLED, entry.operation.cancel, actor=access.user, note=note)


def _resubmit(entry: Entry, access: Access, note: str, separate_problem: bool) -> None:
    """The same content under a new id, on this reviewer's approval. The original ends in the same transaction."""
    operation = entry.operation
    if operation.state == State.NEEDS_REVIEW:
        end = _close_as_not_created if operation.may_have_landed else _cancel
        end(entry, access, note)
    entry.apply(Reason.RESUBMITTED, actor=access.user, note=note)
    intent = Intent(
        unit=operation.unit,
        asset=operation.asset,
        category=operation.category,
        consequence=operation.consequence,
        content=operation.content,
        sha256=operation.intent_sha256,
        separate_problem=separate_problem,
        author=operation.author,
        original=operation,
    )
    accept(access=access, operation_id=payload.successor_id(operation.id), intent=intent)


def _add_finding(entry: Entry, reason: Reason, request_id: str = "") -> None:
    operation, now = entry.operation, entry.batch.now
    entry.batch.add(
        Evidence(operation=operation, source=Source.REVIEWER, reason=reason, request_id=request_id, created_at=now)
    )
