"""What must read the same in every later release."""

from datetime import UTC, datetime
from pathlib import Path

from django.apps import apps

from recovery.models import Operation

RELEASES = Path(__file__).parents[1] / "upgrades/releases"
# The databases are dated ahead, so that their leases and approvals are still open whenever the test runs.
WRITTEN_AT = datetime(2100, 1, 4, 9, tzinfo=UTC)


def operations():
    return {
        str(operation.pk): {
            "reference": operation.reference,
            "state": operation.state,
            "request_id": operation.request_id,
            "held_reason": operation.held_reason,
            "body": operation.body and operation.body.decode(),
            "payload_sha256": operation.payload_sha256,
            "attempts": [[one.kind, one.outcome, one.reason] for one in operation.attempts.all()],
            "evidence": sorted([one.source, one.reason, one.body_sha256] for one in operation.evidence.all()),
            "events": [[one.to_state, one.reason, one.note] for one in operation.events.all()],
        }
        for operation in Operation.objects.order_by("created_at", "pk")
    }


def row_counts():
    """Loads every row through its model."""
    ours = (model for model in apps.get_models() if model.__module__.split(".")[0] in ("intake", "recovery", "review"))
    return {model._meta.label: len(list(model.objects.all())) for model in ours}
