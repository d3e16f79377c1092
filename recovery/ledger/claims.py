"""The first of a worker's three steps: decide, spend budget, and commit a leased attempt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from django.db.models import QuerySet

from recovery import prepared, queries
from recovery.authority.access import current_grants
from recovery.authority.models import Grant, Role, Scope, Token
from recovery.ledger import fences
from recovery.ledger.batch import Batch, Entry, locked, locking
from recovery.ledger.recording import record_in
from recovery.models import Attempt, Operation
from recovery.models.operation import IS_READY
from recovery.prepared import Slot, new, one_of
from recovery.providers.calls import Call
from recovery.rules.decide import Cancel, Claim, DeclineLookup, Hold, StopWrites, Wait, decide
from recovery.rules.outcomes import Result
from recovery.rules.reasons import Reason
from recovery.rules.states import Action, AttemptKind

BATCH_SIZE = 64
_IN_FLIGHT = "SELECT count(*) FROM recovery_attempt WHERE provider_id = %s AND state = 'claimed' AND lease_ends_at > %s"


@dataclass(frozen=True)
class Claimed:
    calls: list[Call]
    more: bool  # there may be further due work, and there is room for it
    cap: int  # on the calls in flight, of all workers together


def claim(provider_id: int) -> Claimed:
    with locked(provider_id, wake=False) as batch:
        return _claim(batch)


def record_and_claim(provider_id: int, results: Sequence[tuple[Call, Result]]) -> Claimed:
    """`record` and then `claim`, under one lock and one commit."""
    with locked(provider_id, wake=False) as batch:
        record_in(batch, results)
        batch.save()  # the claim reads the ledger, and must find these results there
        return _claim(batch)


def _claim(batch: Batch) -> Claimed:
    provider_id = batch.provider.pk
    [(in_flight,)] = prepared.execute(_IN_FLIGHT, [provider_id, batch.now])
    cap = batch.provider.terms.budget.max_in_flight
    room = cap - in_flight
    wanted = min(room, BATCH_SIZE)
    fence = fences.enforce(batch)
    if wanted <= 0 or fence.moved:
        return Claimed([], more=False, cap=cap)
    stopped = queries.not_sending(batch.provider, batch.switches.values(), batch.now)
    entries = batch.enter(_due(provider_id, stopped, batch.now, wanted))
    if fence.ever_raised:
        fences.recognize(batch, entries)
    permitted = _permitted(batch, entries)
    calls = [call for entry in entries if (call := _advance(entry, permitted=entry.operation.pk in permitted))]
    return Claimed(calls, more=len(entries) == wanted and len(calls) < room, cap=cap)


@prepared.Query
def _due(provider_id: Slot, stopped: Slot, now: Slot, limit: Slot) -> QuerySet[Operation]:
    """Recovery goes first: its window is running, and a backlog of first sends can wait."""
    due = locking(provider_id, skip_locked=True).filter(queries.due_unless(stopped, now))
    return due.order_by(IS_READY, "next_action_at")[:BATCH_SIZE]


@prepared.Query
def _grants(user_ids: Slot, now: Slot) -> QuerySet[Grant]:
    return current_grants(now).filter(one_of("user", user_ids))


@prepared.Query
def _tokens(token_ids: Slot, now: Slot) -> QuerySet[Token]:
    return Token.objects.filter(one_of("pk", token_ids), is_active=True, expires_at__gt=now)


def _permitted(batch: Batch, entries: list[Entry]) -> set[object]:
    """The operations whose submitter may still make them. Read afresh for every claim, whatever revoked it."""
    operations = [entry.operation for entry in entries]
    people = {person for operation in operations for person in _approvers(operation)}
    grants = _grants(list(people), batch.now) if people else []
    token_ids = {operation.token_id for operation in operations if operation.token_id}
    tokens = {token.pk: token for token in _tokens(list(token_ids), batch.now)} if token_ids else {}
    return {
        operation.pk
        for operation in operations
        if _token_allows(operation, tokens) and all(_granted(operation, one, grants) for one in _approvers(operation))
    }


def _approvers(operation: Operation) -> list[int]:
    """A withdrawal rests on its proposer as much as on its approver."""
    both = operation.action == Action.WITHDRAW
    return [operation.submitter_id, operation.author_id] if both else [operation.submitter_id]


def _categories(operation: Operation) -> list[str]:
    """A correction that changes the category acts on the request under both."""
    changed = operation.action == Action.AMEND and operation.parent
    return [operation.category, changed.category] if changed else [operation.category]


def _granted(operation: Operation, person: int, grants: list[Grant]) -> bool:
    whose = (person, operation.organization_id, operation.role)
    held = [grant for grant in grants if (grant.user_id, grant.organization_id, grant.role) == whose]
    unit = operation.unit.code
    return all(any(grant.covers(unit=unit, category=one) for grant in held) for one in _categories(operation))


def _token_allows(operation: Operation, tokens: dict[int, Token]) -> bool:
    if operation.token_id is None:
        return True
    token = tokens.get(operation.token_id)
    if token is None or (Scope.SUBMIT if operation.role == Role.STAFF else Scope.REVIEW) not in token.scopes:
        return False
    return all(token.covers(unit=operation.unit.code, category=one) for one in _categories(operation))


def _advance(entry: Entry, *, permitted: bool) -> Call | None:
    """Do as the rules say until they ask for a call or a wait."""
    operation, batch = entry.operation, entry.batch
    entry.expire_lease()
    while True:
        try:
            move = decide(
                replace(entry.facts, permitted=permitted, paused=batch.provider.is_paused(batch.now)), batch.now
            )
        except Exception:
            entry.give_up()
            return None
        match move:
            case Wait():
                return None
            case Claim(kind):
                return _lease(entry, kind)
            case Hold(reason):
                entry.hold(reason)
            case Cancel():
                entry.apply(Reason.CANCELLED, operation.cancel)
            case StopWrites(reason):
                operation.failed_check = reason
                entry.apply(reason)
            case DeclineLookup(reason):
                operation.lookup_requested_by = None
                entry.apply(reason)


def _lease(entry: Entry, kind: AttemptKind) -> Call:
    operation, batch, terms = entry.operation, entry.batch, entry.operation.terms
    attempt = new(
        Attempt,
        operation=operation,
        provider=batch.provider,
        number=len(entry.attempts) + 1,
        kind=kind,
        requested_by_id=operation.lookup_requested_by_id,
        claimed_at=batch.now,
        lease_ends_at=batch.now + terms.lease,
    )
    entry.attempts.append(attempt)
    batch.add(attempt)
    match kind:
        case AttemptKind.SEND:
            if batch.provider.probe_at and operation.action != Action.EMAIL:
                batch.provider.probe_attempt_id = attempt.id
            entry.apply(Reason.SENT, partial(operation.send, batch.now), attempt=attempt)
        case AttemptKind.REPLAY:
            entry.apply(Reason.REPLAYED, operation.replay, attempt=attempt)
        case AttemptKind.LOOKUP:
            operation.lookup_requested_by = None
            entry.apply(Reason.LOOKING_UP, attempt=attempt)
    return Call(
        kind=kind,
        attempt_id=attempt.id,
        operation_id=operation.id,
        organization=operation.organization.slug,
        reference=operation.reference,
        category=operation.category,
        body=operation.body or b"",
        payload_sha256=operation.payload_sha256,
        token=operation.provider_token,
        terms=terms,
        first_claimed_at=entry.attempts[0].claimed_at,
        deliver_by=attempt.lease_ends_at,
        lease_deadline=batch.started + terms.lease.total_seconds(),
        action=Action(operation.action),
        target=operation.target,
        target_version=operation.target_version,
    )
