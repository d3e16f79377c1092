import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from recovery.authority.models import Organization
from recovery.models import Evidence, Operation
from recovery.triggers import append_only


class Note(models.Model):
    """What a reviewer wants the next one to know, or who has the case. A decision's own note is on its event."""

    operation = models.ForeignKey(Operation, models.PROTECT, related_name="notes")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]
        triggers = append_only()

    def __str__(self) -> str:
        return self.text


class EvidenceView(models.Model):
    """One reading of a provider's raw reply."""

    evidence = models.ForeignKey(Evidence, models.PROTECT, related_name="views")
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]
        triggers = append_only()

    def __str__(self) -> str:
        return f"Read by {self.reader}"


class Recheck(models.Model):
    """Cases that a reviewer had looked up again together. Its progress and results are read from the ledger."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="+")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    operations = models.ManyToManyField(Operation, related_name="rechecks")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Recheck {self.id}"


class Alert(models.Model):
    """Something that people were told by e-mail. It is stored first, so that it is never sent twice."""

    organization = models.ForeignKey(Organization, models.PROTECT, related_name="alerts")
    kind = models.CharField(max_length=20)
    subject = models.CharField(max_length=100)  # which outage, case or event
    created_at = models.DateTimeField()
    cleared_at = models.DateTimeField(null=True)  # the trouble passed, so it would be news if it came back

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "kind", "subject"], condition=Q(cleared_at=None), name="told_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"
