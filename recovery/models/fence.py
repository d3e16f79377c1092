import pgtrigger
from django.conf import settings
from django.db import models

from recovery.triggers import never_deleted


class Home(models.Model):
    """Where the ledger last knew itself to be. A backup carries this one row to a place that it does not describe."""

    cluster = models.BigIntegerField()
    timeline = models.CharField(max_length=8)
    database_oid = models.BigIntegerField()
    table_oid = models.BigIntegerField()

    class Meta:
        app_label = "restore"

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
        app_label = "restore"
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
