import uuid
from datetime import datetime, timedelta

import pgtrigger
from django.conf import settings
from django.db import models
from django.db.models import Q
from django_fsm import FSMField, transition

from recovery.models.operation import Operation
from recovery.models.provider import Provider
from recovery.rules.facts import AttemptFacts
from recovery.rules.outcomes import Outcome
from recovery.rules.reasons import Reason
from recovery.rules.states import AttemptKind
from recovery.triggers import never_deleted


class Attempt(models.Model):
    """One network call, committed before it is made."""

    CLAIMED, RECORDED, EXPIRED = "claimed", "recorded", "expired"
    RESULT_FIELDS = ["state", "outcome", "reason", "ended_at", "retry_at"]

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    operation = models.ForeignKey(Operation, models.PROTECT, related_name="attempts", db_index=False)
    provider = models.ForeignKey(Provider, models.PROTECT, related_name="attempts", db_index=False)
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10)
    requested_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    unasked = models.BooleanField(default=False)  # a lookup that was owed
    claimed_at = models.DateTimeField()
    lease_ends_at = models.DateTimeField()

    state = FSMField(default=CLAIMED, protected=True)
    outcome = models.CharField(max_length=20, blank=True)
    reason = models.CharField(max_length=40, blank=True)
    ended_at = models.DateTimeField(null=True)
    retry_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        indexes = [models.Index(fields=["provider", "lease_ends_at"], condition=Q(state="claimed"), name="in_flight")]
        constraints = [
            models.UniqueConstraint(fields=["operation", "number"], name="one_attempt_per_number"),
            models.UniqueConstraint(fields=["operation"], condition=Q(state="claimed"), name="one_call_at_a_time"),
        ]
        triggers = [
            *never_deleted(),
            pgtrigger.ReadOnly(
                name="frozen",
                fields=["id", "operation", "provider", "number", "kind", "requested_by", "claimed_at", "lease_ends_at"],
            ),
            pgtrigger.Protect(
                name="outcome_set_once",
                operation=pgtrigger.Update,
                condition=~pgtrigger.Q(old__state="claimed") | pgtrigger.Q(new__state="claimed"),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"

    @transition(state, source=CLAIMED, target=RECORDED)
    def record(self, outcome: Outcome, reason: Reason, now: datetime, retry_after: float | None) -> None:
        self.outcome, self.reason, self.ended_at = outcome, reason, now
        self.retry_at = None if retry_after is None else now + timedelta(seconds=retry_after)

    @transition(state, source=CLAIMED, target=EXPIRED)
    def expire(self, now: datetime) -> None:
        self.outcome, self.reason, self.ended_at = Outcome.UNKNOWN, Reason.LEASE_EXPIRED, now

    @property
    def ending(self) -> str:
        return Reason(self.reason).sentence if self.reason else "Under way."

    @property
    def facts(self) -> AttemptFacts:
        return AttemptFacts(
            kind=AttemptKind(self.kind),
            claimed_at=self.claimed_at,
            lease_ends_at=self.lease_ends_at,
            outcome=Outcome(self.outcome) if self.outcome else None,
            reason=Reason(self.reason) if self.reason else None,
            ended_at=self.ended_at,
            retry_at=self.retry_at,
            by_reviewer=self.requested_by_id is not None or self.unasked,
        )
