from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from recovery.audit import Kind
from recovery.authority.models import Organization
from recovery.models import Operation


class Run(models.Model):
    """One audit of an organization's providers. The cases that it opens live in the ledger, not here."""

    class Origin(models.TextChoices):
        SCHEDULE = "schedule", "On schedule"
        CONSOLE = "console", "By a reviewer"
        COMMAND = "command", "From the command line"

    organization = models.ForeignKey(Organization, models.PROTECT, related_name="audits")
    origin = models.CharField(max_length=10, choices=Origin)
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    since = models.DateTimeField()
    created_at = models.DateTimeField()
    alive_at = models.DateTimeField(null=True)  # None while it waits for a scheduler
    ended_at = models.DateTimeField(null=True)
    summaries = models.JSONField(default=list)  # a recovery.audit.Summary for each provider
    failure = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["organization"], condition=Q(ended_at=None) & ~Q(origin="command"), name="one_audit_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return f"Audit {self.pk}"

    @property
    def records(self) -> int:
        return sum(summary["records"] for summary in self.summaries)

    @property
    def discrepancies(self) -> int:
        return sum(summary["findings"] for summary in self.summaries)

    @property
    def opened(self) -> int:
        return sum(summary["opened"] for summary in self.summaries)

    @property
    def problems(self) -> list[str]:
        """A provider that has no listing is a known limit, unless that leaves nothing to compare."""
        able = [summary for summary in self.summaries if summary["has_listing"]] or self.summaries
        problems = [f"{summary['provider']}: {summary['problem']}" for summary in able if summary["problem"]]
        return [*problems, *filter(None, [self.failure])]

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{one['provider']}: {note}" for one in self.summaries for note in [*one["notes"], one["problem"]] if note
        ]
        return [note for note in notes if note not in self.problems]

    @property
    def headline(self) -> str:
        if not self.ended_at:
            return "Comparing" if self.alive_at else "Waiting to start"
        if count := self.discrepancies:
            found = "1 discrepancy" if count == 1 else f"{count:,} discrepancies"
            return found + ", and not everything was compared" * bool(self.problems)
        return "Not everything was compared" if self.problems else "No discrepancies"


class Discrepancy(models.Model):
    """A finding, kept for its run's page."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="findings")
    kind = models.CharField(max_length=20)
    provider = models.CharField(max_length=50)
    reference = models.CharField(max_length=200)
    request_ids = ArrayField(models.TextField())
    operation = models.ForeignKey(Operation, models.PROTECT, null=True, related_name="+", db_index=False)
    is_new = models.BooleanField()

    class Meta:
        ordering = ["-is_new", "pk"]

    def __str__(self) -> str:
        return Kind(self.kind).sentence
