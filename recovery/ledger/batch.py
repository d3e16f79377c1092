"""A provider's operations while they are locked, and the changes to them that are still to be saved."""

import logging
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Exists, OuterRef, Q

from recovery import clock, database, queries
from recovery.authority.models import Organization, Unit
from recovery.ledger.snapshots import facts_of
from recovery.models import (
    Attempt,
    Contract,
    Event,
    Evidence,
    MailServer,
    Operation,
    Payload,
    Provider,
    Server,
    Source,
    Switches,
)
from recovery.rules import POLICY_VERSION
from recovery.rules.breaker import Breaker
from recovery.rules.decide import Wait, decide
from recovery.rules.facts import Facts
from recovery.rules.outcomes import Outcome
from recovery.rules.reasons import Reason
from recovery.rules.states import FINAL, Action, AttemptKind, State

log = logging.getLogger(__name__)

# In SQL, because Django takes longer to write these than PostgreSQL does to run them (docs/speed.md).
_ORGANIZATIONS = """
    SELECT {columns}, to_json(switches),
           (SELECT to_json(contract) FROM recovery_contract contract WHERE id = %(contract)s), clock_timestamp()
    FROM recovery_switches switches JOIN authority_organization ON authority_organization.id = organization_id
    WHERE provider_id = %(id)s
"""
_OPERATIONS = """
    SELECT {columns}, (SELECT body FROM recovery_payload WHERE operation_id = id),
           (SELECT to_json(unit) FROM authority_unit unit WHERE id = unit_id)
    FROM recovery_operation WHERE
"""
_IDS = "ANY(ARRAY(SELECT unnest(%(ids)s::uuid[])))"
_ATTEMPTS = f"SELECT {{columns}} FROM recovery_attempt WHERE operation_id = {_IDS} ORDER BY number"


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
        return self.facts_with()

    def facts_with(self, **others: bool) -> Facts:
        switches, reads_down = self.batch.switches[self.operation.organization_id], bool(self.batch.provider.read_at)
        return facts_of(self.operation, self.attempts, switches, reads_down=reads_down, **others)

    @property
    def server(self) -> Server:
        return self.batch.mail_server if self.operation.action == Action.EMAIL else self.batch.provider

    @property
    def other_requests(self) -> models.QuerySet[Operation]:
        """Those at the same provider, of any organization, since they share its request ids."""
        return self.batch.provider.operations.filter(action=Action.CREATE).exclude(pk=self.operation.pk)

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
            Event(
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
        operation.resend_by = None
        stays = operation.state in (*FINAL, State.NEEDS_REVIEW)
        self.apply(reason, None if stays else operation.escalate, attempt=attempt, actor=actor, note=note, held=True)

    def add_finding(self, reason: Reason, request_id: str = "") -> None:
        found = {"source": Source.REVIEWER, "reason": reason, "request_id": request_id}
        self.batch.add(Evidence(operation=self.operation, created_at=self.batch.now, **found))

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
        operation, now = self.operation, self.batch.now
        try:
            move, operation.absence_proven = decide(facts := self.facts, now), facts.absence_proven
        except Exception:
            self.give_up()
            move = Wait(self.running.lease_ends_at if self.running else None)
        due = move.until if isinstance(move, Wait) else now
        if due and due <= now and operation.next_action_at:
            due = min(due, operation.next_action_at)  # it keeps its place in the line
        operation.next_action_at = due

    def give_up(self) -> None:
        """A row that breaks our code goes to a person, so that it neither loops nor blocks the others."""
        log.exception("The rules failed on operation %s", self.operation.id)
        self.operation.lookup_requested_by, self.operation.lookup_owed = None, False
        if not self.operation.held_reason:
            self.hold(Reason.FAULT)


class Batch:
    def __init__(self, provider: Provider) -> None:
        """The provider must be locked."""
        self.started = time.monotonic()  # read before `now`, so that a lease measured from it ends early, never late
        using = database.instances(Organization, _ORGANIZATIONS, {"id": provider.pk, "contract": provider.contract_id})
        _, (_, contract, reading) = using[0]
        self.provider, self.now = provider, clock.now(reading)
        self.contract = provider.contract = database.loaded(Contract, contract)
        self.switches = {one.pk: Switches(**switched, organization=one) for one, (switched, *_) in using}
        self.entries: dict[uuid.UUID, Entry] = {}
        self.added: list[models.Model] = []
        self.ended: list[Attempt] = []
        self._contracts = {self.contract.pk: self.contract}
        self._units: dict[int, Unit] = {}

    @cached_property
    def mail_server(self) -> MailServer:
        return MailServer.objects.select_for_update().get_or_create(pk=1)[0]

    def entry(self, operation_id: uuid.UUID) -> Entry:
        return self.entries.get(operation_id) or self.enter([operation_id])[0]

    def enter(self, ids: Iterable[uuid.UUID]) -> list[Entry]:
        which = f"provider_id = %(provider)s AND id = {_IDS} FOR NO KEY UPDATE"
        return self._enter(which, {"provider": self.provider.pk, "ids": list(ids)})

    def enter_due(self, server: Server, most: int) -> list[Entry]:
        """Recovery goes first: its window is running, and a backlog of first sends can wait. Then urgent work."""
        due, params = queries.due(self.provider, server, self.switches.values(), self.now)
        due = due.replace("%(now)s", "(SELECT %(now)s::timestamptz)")  # so that its plan is kept
        order = f"ORDER BY state = 'ready', is_urgent DESC, next_action_at, created_at LIMIT {most}"
        return self._enter(f"{due} {order} FOR NO KEY UPDATE SKIP LOCKED", params)

    def _enter(self, which: str, params: dict[str, Any]) -> list[Entry]:
        operations = []
        for one, (body, unit) in database.instances(Operation, _OPERATIONS + which, params):
            operations.append(one)
            one.organization = self.switches[one.organization_id].organization
            one.unit = self._units[one.unit_id] = self._units.get(one.unit_id) or database.loaded(Unit, unit)
            one.contract = self._contracts[one.contract_id] = self._contracts.get(one.contract_id) or one.contract
            if body is not None:
                one.payload = Payload(body=body)
        made_for = defaultdict(list)
        if begun := [one.pk for one in operations if one.revision > 1]:
            for attempt, _ in database.instances(Attempt, _ATTEMPTS, {"ids": begun}):
                made_for[attempt.operation_id].append(attempt)
        # One that is here already may have unsaved changes, so it is never read over.
        return [self.entries.setdefault(one.pk, Entry(self, one, made_for[one.pk])) for one in operations]

    def add(self, row: models.Model) -> None:
        self.added.append(row)

    @property
    def is_readable(self) -> bool:
        can = self.provider.terms.can
        return can.probe and can.lookup and any(one.lookups for one in self.switches.values())

    def end(self, attempt: Attempt) -> None:
        """Save an attempt's outcome, and tell the breaker."""
        self.ended.append(attempt)
        server, reason = self.entries[attempt.operation_id].server, Reason(attempt.reason)
        if was_probe := attempt.id == server.probe_attempt_id:
            self.set_probe(server, None)
        if attempt.facts.is_write:
            breaker = server.breaker.after_write(
                Outcome(attempt.outcome),
                reason,
                was_probe=was_probe,
                pause_after=server.budget.pause_after,
                now=self.now,
                readable=server is self.provider and self.is_readable,
            )
            self.set_breaker(server, breaker, reason)

    def set_probe(self, server: Server, attempt: Attempt | None) -> None:
        server.probe_attempt_id = attempt.id if attempt else None
        server.save(update_fields=["probe_attempt_id"])

    def set_breaker(self, server: Server, breaker: Breaker, reason: Reason) -> None:
        if breaker == server.breaker:
            return
        has_ended = server.breaker.in_outage or not breaker.probe_at  # by itself at first, and then with a receipt
        if server is self.provider and breaker.in_outage and not server.breaker.in_outage:
            self.provider.outages.create(reason=reason, started_at=breaker.failing_since or self.now)
        elif server is self.provider and server.probe_at and not breaker.in_outage and has_ended:
            self._end_outage()
        changes = asdict(breaker) | {"probe_attempt_id": server.probe_attempt_id if breaker.probe_at else None}
        for name, value in changes.items():
            setattr(server, name, value)
        server.save(update_fields=changes)

    def _end_outage(self) -> None:
        """Each case that it made, or will make, is owed a lookup, so that its reviewer finds the receipt there."""
        self.provider.outages.filter(ended_at=None).update(ended_at=self.now)
        open_ones = self.provider.operations.filter(organization__in=self.switches, settled_at=None)
        # A provider can seem to be back when it is not, and then that lookup failed.
        made = Q(attempts__ended_at__gte=self.provider.failing_since or self.now)
        answered = Attempt.objects.filter(operation=OuterRef("pk"), unasked=True).exclude(outcome=Outcome.UNKNOWN)
        lost = open_ones.filter(made | Q(~Exists(answered), attempts__unasked=True), attempts__outcome=Outcome.UNKNOWN)
        for entry in self.enter(set(lost.exclude(action=Action.EMAIL).values_list("pk", flat=True))):
            entry.operation.lookup_owed = True
