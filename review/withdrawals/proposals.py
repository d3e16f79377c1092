"""Proposes, approves and drops withdrawals. The pages and the API both come through here."""

from django.db import transaction
from django.db.models import QuerySet

from recovery import clock, ledger, queries
from recovery.authority.access import Access
from recovery.errors import NotAllowedNow
from recovery.ledger.notes import required_note
from recovery.ledger.withdrawals import require_second_reviewer
from recovery.models import Operation
from recovery.rules import payload
from review.withdrawals.models import Proposal


def visible(access: Access) -> QuerySet[Proposal]:
    return Proposal.objects.filter(operation__in=queries.reviewable(access)).select_related("operation", "proposer")


def propose(*, access: Access, operation: Operation, reason: str, request_id: str = "") -> Proposal:
    """Repeating it returns the same proposal."""
    reason = required_note(reason, field="reason")
    try:
        with transaction.atomic():
            request = ledger.propose_withdrawal(
                access=access, operation=operation, reason=reason, request_id=request_id
            )
            return Proposal.objects.create(
                operation=request,
                request_id=request.withdrawing,
                reason=reason,
                proposer=access.user,
                created_at=clock.now(),
            )
    except NotAllowedNow:
        same = operation.proposals.filter(decided_by=None, proposer=access.user, reason=reason).first()
        if same and request_id in ("", same.request_id):
            return same
        raise


@transaction.atomic
def approve(*, access: Access, proposal: Proposal) -> Operation:
    """Repeating it returns the same withdrawal."""
    require_second_reviewer(access, proposal.operation, proposal.proposer)
    proposal = _locked(proposal)
    if proposal.withdrawal:
        return proposal.withdrawal
    if proposal.decided_by:
        raise NotAllowedNow(f"{proposal.decided_by} dropped this proposal.")
    withdrawal = ledger.approve_withdrawal(
        access=access,
        operation=proposal.operation,
        operation_id=payload.successor_id(proposal.id),
        request_id=proposal.request_id,
        reason=proposal.reason,
        proposer=proposal.proposer,
    )
    proposal.decided_by, proposal.withdrawal = access.user, withdrawal
    proposal.save()
    return withdrawal


@transaction.atomic
def drop(*, access: Access, proposal: Proposal, note: str) -> Proposal:
    proposal = _locked(proposal)
    if proposal.withdrawal:
        raise NotAllowedNow(f"{proposal.decided_by} has approved this already, as {proposal.withdrawal}.")
    if proposal.decided_by is None:
        ledger.drop_withdrawal(access=access, operation=proposal.operation, note=note)
        proposal.decided_by = access.user
        proposal.save()
    return proposal


def _locked(proposal: Proposal) -> Proposal:
    return Proposal.objects.select_for_update().get(pk=proposal.pk)
