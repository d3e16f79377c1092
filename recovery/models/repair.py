from django.db import models

from recovery.models.operation import Operation


class RepairStatus(models.Model):
    """What the provider last said of a confirmed request. It is for display, and is no part of the history."""

    operation = models.OneToOneField(Operation, models.PROTECT, primary_key=True, related_name="repair")
    status = models.CharField(max_length=200, blank=True)
    is_closed = models.BooleanField(default=False)
    version = models.PositiveIntegerField(null=True)
    read_at = models.DateTimeField(null=True)
    asked_at = models.DateTimeField(null=True)
    trouble = models.TextField(blank=True)  # why the latest read gave no status
    next_read_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.status or "Not known"
