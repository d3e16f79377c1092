"""One ledger transaction: lock a provider, change some of its operations in memory, save them together."""

import logging
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any

from django.contrib.auth.models import User
from django.db import models, transaction
from django.db.models import QuerySet

from recovery import clock, prepared
from recovery.errors import NotAllowedNow
from recovery.ledger import fence_status, locks, wakeups
from recovery.ledger.snapshots import facts_of
from recovery.ledger.turns import follow_through
from recovery.ledger.unit_of_work import Changes
from recovery.models import Attempt, Event, Operation, Outage, Provider, Switches
from recovery.prepared import Id, Slot, new, one_of
from recovery.rules import POLICY_VERSION
from recovery.rules.breaker import Breaker
from recovery.rules.decide import Wait, decide
from recovery.rules.facts import Facts
from recovery.rules.outcomes import Outcome
from recovery.rules.reasons import Reason
from recovery.rules.states import FINAL, Action, AttemptKind, State

log = logging.getLogger(__name__)


@dataclass
class Entry:
    """An operation under its row lock, with its attempts."""

    batch: "Batch"
    operation: Operation
    attempts: list[Attempt] = field(default_factory=list)
    came_in_as: str = field(init=False)  # its state when the lock was taken

    def __post_init__(self) -> None:
        self.came_in_as = self.operation.state

    @property
    def facts(self) -> Facts:
        return facts_of(self.operation, self.attempts, self.batch.switches[self.operation.organization_id])

    @property
    def running(self) -> Attempt | None:
        return next((attempt for attempt in self.attempts if attempt.state == Attempt.CLAIMED), None)

    def apply(
        self,
        reason: Reason,
        transition: Callable[[], None] | None = None,
        *,
        actor: User | None = None,
        attempt: Attempt | None = None,
        note: str = "",
        held: bool = False,
    ) -> None:
        """Every change passes here: it runs the transition, raises the revision and appends the event."""
        operation, before = self.operation, self.operation.state
        operation.may_have_landed = (
            operation.receipt_arrived
            or operation.conflict_arrived
            or any(attempt.facts.may_have_landed for attempt in self.attempts)
        )
        if transition:
            transition()
        if operation.state in FINAL and before not in FINAL:
            operation.settled_at = self.batch.now
        operation.revision += 1
        self.batch.add(
            new(
                Event,
                operation=operation,
                revision=operation.revision,
                from_state=before,
                to_state=operation.state,
                reason=reason,
                held=held,
                actor=actor,
                attempt=attempt,
                note=note,
                policy_version=POLICY_VERSION,
                created_at=self.batch.now,
            )
        )

    def hold(
        self, reason: Reason, *, attempt: Attempt | None = None, actor: User | None = None, note: str = ""
    ) -> None:
        """Hand it to a person. A final state stays as it is, but comes back to the queue."""
        operation, now = self.operation, self.batch.now
        if not operation.held_reason:
            operation.held_at, operation.review_due_at = now, now + operation.organization.review_deadline
        operation.held_reason, operation.snoozed_until, operation.unknowable_proposed_by = reason, None, None
        stays = operation.state in (*FINAL, State.NEEDS_REVIEW)
        self.apply(reason, None if stays else operation.escalate, attempt=attempt, actor=actor, note=note, held=True)

    def release(self) -> None:
        """Take it out of the queue. The caller applies the decision that does so."""
        operation = self.operation
        operation.held_reason, operation.held_at, operation.review_due_at = "", None, None
        operation.owner = operation.snoozed_until = operation.unknowable_proposed_by = None
        operation.lookup_requested_by = None

    def expire_lease(self) -> None:
        """An expired lease means unknown, never failed."""
        attempt, now = self.running, self.batch.now
        if attempt is None or now < attempt.lease_ends_at:
            return
        attempt.expire(now)
        self.batch.end(attempt)
        doubt = partial(self.operation.doubt, now) if self.operation.state == State.DISPATCHED else None
        self.apply(Reason.LEASE_EXPIRED, doubt, attempt=attempt)

    def add_forgotten_write(self) -> Attempt:
        """Stands for whatever a lost ledger sent: at any time since the operation began, up to a call under way now.

        As a write with an unknown outcome, it forbids "never sent" and voids earlier proofs of absence.
        """
        operation, batch = self.operation, self.batch
        attempt = Attempt(
            operation=operation,
            provider=batch.provider,
            number=len(self.attempts) + 1,
            kind=AttemptKind.FORGOTTEN,
            claimed_at=self.attempts[-1].claimed_at if self.attempts else operation.created_at,
            lease_ends_at=batch.now + operation.terms.lease,
        )
        attempt.record(Outcome.UNKNOWN, Reason.RESTORED, batch.now, None)
        self.attempts.append(attempt)
        batch.add(attempt)
        return attempt

    def schedule(self) -> None:
        """Note when a worker should look again. It makes the checks then, and decides afresh."""
        try:
            move = decide(self.facts, self.batch.now)
        except Exception:
            self.give_up()
            move = Wait(self.running.lease_ends_at if self.running else None)
        self.operation.next_action_at = move.until if isinstance(move, Wait) else self.batch.now

    def give_up(self) -> None:
        """A row that breaks our code goes to a person, so that it neither loops nor blocks the others."""
        log.exception("The rules failed on operation %s", self.operation.id)
        self.operation.lookup_requested_by = None
        if not self.operation.held_reason:
            self.hold(Reason.FAULT)


class Batch:
    def __init__(self, provider_id: int) -> None:
        locks.lock_provider(provider_id)
        self.started = time.monotonic()  # read before `now`, so that a lease measured from it ends early, never late
        [provider], switches = _provider_and_switches(provider_id)
        self.provider: Provider = provider
        self.switches: dict[int, Switches] = {one.organization_id: one for one in switches}
        self.now = clock.now(provider.read_at)
        self.entries: dict[uuid.UUID, Entry] = {}
        self.changes = Changes()
        self._contracts = {provider.contract_id: provider.contract} if provider.contract else {}
        self._stored_breaker = (provider.breaker, provider.probe_attempt_id)

    def operations(self) -> QuerySet[Operation]:
        return locking(self.provider.pk)

    def enter(self, locked_operations: Iterable[Operation], attempts: list[Attempt] | None = None) -> list[Entry]:
        """Their attempts are read here, unless the caller has them already."""
        operations = list(locked_operations)
        for operation in operations:  # shared, so that each contract is fetched and parsed once
            contract = self._contracts.get(operation.contract_id) or operation.contract
            operation.contract = self._contracts[contract.pk] = contract
        if attempts is None:
            begun = [one.pk for one in operations if one.revision > 1]
            attempts = _attempts(begun) if begun else []
        made_for = defaultdict(list)
        for attempt in sorted(attempts, key=attrgetter("number")):
            made_for[attempt.operation_id].append(attempt)
        # One that is here already may have unsaved changes, so it is never read over.
        return [self.entries.setdefault(one.pk, Entry(self, one, made_for[one.pk])) for one in operations]

    def entry(self, operation_id: uuid.UUID) -> Entry:
        return self.entries.get(operation_id) or self.enter([self.operations().get(pk=operation_id)])[0]

    def add(self, row: models.Model) -> None:
        self.changes.insert(row)

    def end(self, attempt: Attempt) -> None:
        """Save an attempt's outcome, and tell the breaker."""
        self.changes.update(attempt, Attempt.RESULT_FIELDS)
        was_probe = attempt.id == self.provider.probe_attempt_id
        if was_probe:
            self.provider.probe_attempt_id = None
        if attempt.facts.is_write and self.entries[attempt.operation_id].operation.action != Action.EMAIL:
            breaker = self.provider.breaker.after_write(
                Outcome(attempt.outcome),
                Reason(attempt.reason),
                was_probe=was_probe,
                pause_after=self.provider.terms.budget.pause_after,
                now=self.now,
            )
            self.set_breaker(breaker, Reason(attempt.reason))

    def set_breaker(self, breaker: Breaker, reason: Reason) -> None:
        provider = self.provider
        if breaker == provider.breaker:
            return
        if breaker.probe_at and not provider.probe_at:
            Outage.objects.create(provider=provider, reason=reason, started_at=breaker.failing_since or self.now)
        elif provider.probe_at and not breaker.probe_at:
            provider.outages.filter(ended_at=None).update(ended_at=self.now)
            provider.probe_attempt_id = None
        for name, value in asdict(breaker).items():
            setattr(provider, name, value)

    def save(self) -> None:
        follow_through(self)
        for entry in self.entries.values():
            entry.schedule()
            self.changes.update(entry.operation, Operation.changing_fields())
        if (breaker := (self.provider.breaker, self.provider.probe_attempt_id)) != self._stored_breaker:
            self.changes.update(self.provider, [*asdict(self.provider.breaker), "probe_attempt_id"])
        self.changes.save()
        self.entries, self.changes, self._stored_breaker = {}, Changes(), breaker


def locking(provider_id: Id, *, skip_locked: bool = False) -> QuerySet[Operation]:
    """A provider's operations as a batch takes them in. Reading them locks them."""
    return (
        Operation.objects.filter(provider=provider_id)
        .select_related("organization", "unit", "payload")
        .select_for_update(of=["self"], no_key=True, skip_locked=skip_locked)
    )


@prepared.Queries
def _provider_and_switches(provider_id: Slot) -> list[QuerySet[Any]]:
    return [
        Provider.objects.filter(pk=provider_id).select_related("contract").annotate(read_at=clock.READING),
        Switches.objects.filter(provider=provider_id),
    ]


@prepared.Query
def _attempts(operation_ids: Slot) -> QuerySet[Attempt]:
    return Attempt.objects.filter(one_of("operation", operation_ids))


@contextmanager
def locked(provider_id: int, *, wake: bool = True) -> Iterator[Batch]:
    with transaction.atomic():
        batch = Batch(provider_id)
        yield batch
        batch.save()
        if wake:
            wakeups.wake_on_commit(provider_id)


@contextmanager
def locked_entry(operation: Operation) -> Iterator[Entry]:
    """The operation, read again under its lock."""
    with locked(operation.provider_id) as batch:
        if fence_status.read().moved:  # until the fence has held it, "never sent" may be false
            raise NotAllowedNow("Streetdesk's records were just restored, and are being checked. Try again shortly.")
        yield batch.entry(operation.pk)
