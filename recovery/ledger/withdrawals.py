"""A withdrawal takes two reviewers, and keeps the request's own case open until someone has seen how it ended."""

import uuid

from django.contrib.auth.models import User

from recovery.authority.access import Access
from recovery.authority.models import Grant, Role
from recovery.errors import Forbidden, Invalid, NotAllowedNow, NoWithdrawals
from recovery.ledger.notes import required_note
from recovery.ledger.permission import require_reviewer
from recovery.ledger.review import OWN_PROPOSAL
from recovery.ledger.steps import Step, add_step
from recovery.ledger.unit_of_work import locked_entry
from recovery.models import Operation
from recovery.rules import steps
from recovery.rules.reasons import Reason
from recovery.rules.states import Action


def obstacle_to_withdrawing(request: Operation) -> str:
    """Why nothing of this request can be withdrawn now, in words for a reviewer. Empty where something can."""
    if request.action != Action.CREATE:
        return "Only a request can be withdrawn, and this is one of a request's steps."
    if request.is_unsettled:
        return "Its outcome is still open. Settle that first, so that it is known what there is to withdraw."
    if request.number_wrong and request.standing_ids:
        return (
            "The number that was typed is wrong, so the proven one is no duplicate of it. Take the proven number first."
        )
    if request.number_check_at:
        return "The number that was typed has not been checked yet. It could be another report's."
    if request.withdrawing:
        return f"A withdrawal of {request.withdrawing} is already under way."
    if request.withdrawn_ids and not request.standing_ids:
        return "It has been withdrawn already."
    return "" if request.standing_ids else "No request number is known for it, so there is nothing to withdraw."


def propose_withdrawal(*, access: Access, operation: Operation, reason: str, request_id: str = "") -> Operation:
    """Sends nothing. It puts the request in the queue, where a second reviewer finds it."""
    require_reviewer(access, operation)
    with locked_entry(operation) as entry:
        request, provider = entry.operation, entry.batch.provider
        if obstacle := obstacle_to_withdrawing(request):
            raise NotAllowedNow(obstacle)
        if not steps.offered(provider.terms, Action.WITHDRAW):
            raise NoWithdrawals(f"{provider} takes no withdrawals. Contact its staff, and record the steps taken.")
        request.withdrawing = _chosen(request, request_id)
        entry.hold(Reason.WITHDRAWAL_PROPOSED, actor=access.user, note=f"{request.withdrawing}: {reason}")
    return request


def drop_withdrawal(*, access: Access, operation: Operation, note: str) -> None:
    require_reviewer(access, operation)
    note = required_note(note)
    with locked_entry(operation) as entry:
        request = entry.operation
        overtaken = request.withdrawing in request.withdrawn_ids  # by a late receipt, which is still to acknowledge
        request.withdrawing = ""
        (entry.apply if overtaken else entry.hold)(Reason.WITHDRAWAL_DROPPED, actor=access.user, note=note)


def approve_withdrawal(
    *, access: Access, operation: Operation, operation_id: uuid.UUID, request_id: str, reason: str, proposer: User
) -> Operation:
    grant = require_second_reviewer(access, operation, proposer)
    if not Access.of(proposer, access.organization).grant_for(
        Role.REVIEWER, unit=operation.unit.code, category=operation.category
    ):
        raise NotAllowedNow("The reviewer who proposed this no longer has permission. Drop it, and propose it anew.")
    with locked_entry(operation) as entry:
        if entry.operation.withdrawing != request_id or request_id not in entry.operation.standing_ids:
            raise NotAllowedNow(f"{request_id} is no longer waiting to be withdrawn. Drop the proposal.")
        if not steps.offered(entry.batch.provider.terms, Action.WITHDRAW):
            raise NoWithdrawals(f"{entry.batch.provider} no longer takes withdrawals. Drop the proposal.")
        entry.hold(Reason.WITHDRAWAL_APPROVED, actor=access.user, note=request_id)
        step = Step(operation_id, Action.WITHDRAW, {"reason": reason}, target=request_id, author=proposer)
        return add_step(entry, access, grant, step)


def require_second_reviewer(access: Access, operation: Operation, proposer: User) -> Grant:
    grant = require_reviewer(access, operation)
    if access.user.pk == proposer.pk:
        raise Forbidden(OWN_PROPOSAL)
    return grant


def record_manual_withdrawal(*, access: Access, operation: Operation, note: str) -> Operation:
    """What a reviewer did outside Streetdesk. It is their word, so the request does not read as withdrawn."""
    require_reviewer(access, operation)
    note = required_note(note)
    with locked_entry(operation) as entry:
        request = entry.operation
        if request.action != Action.CREATE or not request.may_have_landed:
            raise NotAllowedNow("The service has no request here to withdraw.")
        latest = request.events.last()
        if not (latest and (latest.reason, latest.note) == (Reason.WITHDRAWN_BY_HAND, note)):  # a double click
            entry.apply(Reason.WITHDRAWN_BY_HAND, actor=access.user, note=note)
    return request


def _chosen(request: Operation, request_id: str) -> str:
    """Unless told otherwise, the duplicate goes and the confirmed request stays."""
    standing = request.standing_ids
    likely = [one for one in standing if one != request.request_id] or standing
    if request_id in standing or (not request_id and len(likely) == 1):
        return request_id or likely[0]
    raise Invalid({"request_id": f"Choose the request number to withdraw: {' or '.join(standing)}."})
