"""Reads stored rows as the facts that the rules decide on."""

from collections.abc import Iterable

from recovery.models import Attempt, Operation, Switches
from recovery.rules import payload
from recovery.rules.facts import Facts
from recovery.rules.reasons import Reason
from recovery.rules.states import Action, ClosedAs, State


def facts_of(operation: Operation, attempts: Iterable[Attempt], switches: Switches) -> Facts:
    """Permission, the breaker and successors are not on these rows. Callers that decide on them fill them in."""
    body = operation.body
    return Facts(
        state=State(operation.state),
        terms=operation.terms,
        approval_ends_at=operation.approval_ends_at,
        attempts=tuple(attempt.facts for attempt in attempts),
        switches=switches.facts,
        payload_intact=body is not None
        and payload.digest(body) == (operation.outline_sha256 or operation.payload_sha256),
        cancel_requested=operation.cancel_requested,
        lookup_requested=operation.lookup_requested_by_id is not None,
        failed_check=Reason(operation.failed_check) if operation.failed_check else None,
        recovery_ends_at=operation.recovery_ends_at,
        last_safe_replay_at=operation.last_safe_replay_at,
        token_at=operation.provider_token_at,
        receipt_arrived=operation.receipt_arrived,
        conflict_arrived=operation.conflict_arrived,
        held=bool(operation.held_reason),
        closed_as=ClosedAs(operation.closed_as) if operation.closed_as else None,
        jitter=operation.id.int % 1000 / 1000,
        original_exists=_has_surfaced(operation.original),
        action=Action(operation.action),
        waiting=operation.waiting,
        versioned=operation.target_version is not None,
        corrected=operation.corrected,
        withdrawing=bool(operation.withdrawing),
        withdrawn=operation.withdrawn_at is not None,
    )


def _has_surfaced(original: Operation | None) -> bool:
    """Late evidence can show that an operation which was given up, and repeated, was created after all."""
    if original is None:
        return False
    found = original.receipt_arrived or original.conflict_arrived or bool(original.provider_token)
    return found or _has_surfaced(original.original)
