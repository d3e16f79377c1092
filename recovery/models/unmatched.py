import pgtrigger
from django.conf import settings
from django.db import models

from recovery.authority.models import Organization
from recovery.models.history import Source
from recovery.models.provider import Provider
from recovery.triggers import any_changed, never_deleted


class UnmatchedReceipt(models.Model):
    """A provider's record of a request that the ledger has no operation for. Queued until acknowledged."""

    provider = models.ForeignKey(Provider, models.PROTECT, related_name="unmatched_receipts")
    # None where it is nobody's. Only the operator sees that, unless the provider has one organization.
    organization = models.ForeignKey(Organization, models.PROTECT, null=True, related_name="+")
    source = models.CharField(max_length=20, choices=Source)
    request_id = models.CharField(max_length=200, blank=True)
    receipt = models.JSONField(null=True)  # None where a signed message could not be read as one
    fingerprint = models.CharField(max_length=64)
    body_sha256 = models.CharField(max_length=64)
    body = models.BinaryField(null=True)  # erasable
    created_at = models.DateTimeField()

    acknowledged_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    acknowledged_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["provider", "fingerprint"], name="queued_once")]
        triggers = [
            *never_deleted(),
            pgtrigger.ReadOnly(name="frozen", exclude=["body", "acknowledged_by", "acknowledged_at", "note"]),
            pgtrigger.Protect(
                name="body_only_erased",
                operation=pgtrigger.Update,
                condition=pgtrigger.Condition("NEW.body IS NOT NULL AND " + any_changed("body")),
            ),
            pgtrigger.Protect(
                name="acknowledged_once",
                operation=pgtrigger.Update,
                condition=pgtrigger.Condition(
                    "OLD.acknowledged_at IS NOT NULL AND "
                    + any_changed("acknowledged_by_id", "acknowledged_at", "note")
                ),
            ),
        ]

    def __str__(self) -> str:
        return self.request_id or "Unreadable receipt"
