import uuid

import pgtrigger
from django.conf import settings
from django.db import models
from django.db.models import Q

from recovery.models import Operation
from recovery.triggers import never_deleted


class Proposal(models.Model):
    """One reviewer's wish to withdraw a request. It becomes an operation only when another approves it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    operation = models.ForeignKey(Operation, models.PROTECT, related_name="proposals")
    request_id = models.CharField(max_length=200)
    reason = models.TextField()
    proposer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField()

    decided_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    withdrawal = models.OneToOneField(Operation, models.PROTECT, null=True, related_name="+")  # None if it was dropped

    class Meta:
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(fields=["operation"], condition=Q(decided_by=None), name="one_open_proposal"),
            models.CheckConstraint(
                condition=Q(withdrawal=None) | ~Q(decided_by=models.F("proposer")), name="two_reviewers"
            ),
        ]
        triggers = [
            *never_deleted(),
            pgtrigger.ReadOnly(name="frozen", exclude=["decided_by", "withdrawal"]),
            pgtrigger.Protect(
                name="decided_once", operation=pgtrigger.Update, condition=pgtrigger.Q(old__decided_by__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"Withdrawal of {self.request_id}"

    @property
    def state(self) -> str:
        if self.decided_by_id is None:
            return "proposed"
        return "approved" if self.withdrawal_id else "dropped"
