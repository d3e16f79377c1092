import pgtrigger
from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models

from recovery.authority.models import Organization
from recovery.models import Provider
from recovery.triggers import never_deleted


class Home(models.Model):
    """Where the ledger last knew itself to be. A backup carries this one row to a place that it does not describe."""

    cluster = models.BigIntegerField()
    timeline = models.CharField(max_length=8)
    database_oid = models.BigIntegerField()
    table_oid = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Cluster {self.cluster}, timeline {self.timeline}"


class Cause(models.TextChoices):
    RESTORED = "restored", "A backup was restored"
    DECLARED = "declared", "An operator declared a restore or a copy"
    CLUSTER = "cluster", "The ledger is in another PostgreSQL cluster"
    TIMELINE = "timeline", "PostgreSQL was recovered to an earlier time, or a standby was promoted"
    TABLES = "tables", "The ledger's database or tables were made again, as by pg_restore"


class Fence(models.Model):
    """One raising of the fence. The ledger is fenced while any is not lifted."""

    cause = models.CharField(max_length=20, choices=Cause)
    note = models.TextField(blank=True)
    raised_at = models.DateTimeField()
    doubt_since = models.DateTimeField(help_text="The ledger may have forgotten what it sent from then on.")

    lifted_at = models.DateTimeField(null=True)
    lifted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    lift_note = models.TextField(blank=True)
    lifted_on = models.TextField(blank=True, help_text="The reconciliation, as it stood when the fence was lifted.")

    class Meta:
        ordering = ["-pk"]
        triggers = [
            *never_deleted(),
            pgtrigger.ReadOnly(name="frozen", fields=["cause", "note", "raised_at", "doubt_since"]),
            pgtrigger.Protect(
                name="lifted_once", operation=pgtrigger.Update, condition=pgtrigger.Q(old__lifted_at__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"Fence {self.pk}"


class Comparison(models.Model):
    """The latest reading of an organization's records at a provider, made while the fence was up."""

    class Result(models.TextChoices):
        COMPARED = "compared", "Compared"
        NO_LISTING = "no_listing", "Cannot be compared"
        FAILED = "failed", "Not compared"

    fence = models.ForeignKey(Fence, models.PROTECT, related_name="comparisons")
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="+")
    provider = models.ForeignKey(Provider, models.PROTECT, related_name="+")
    result = models.CharField(max_length=20, choices=Result)
    detail = models.TextField()
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fence", "organization", "provider"], name="one_comparison")]

    def __str__(self) -> str:
        return f"{self.provider} for {self.organization}"


class Erasure(models.Model):
    """A caller's wish to be erased, kept until open work lets it finish, and then as proof. It names rows, not them."""

    organization = models.ForeignKey(Organization, models.PROTECT, related_name="+")
    caller_ids = ArrayField(models.BigIntegerField())
    operation_ids = ArrayField(models.UUIDField())
    record_ids = ArrayField(models.BigIntegerField())
    created_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Erasure {self.pk}"
