"""Who has a case, and when it next wants attention. Neither is a decision, so the revision stays."""

from datetime import timedelta

from django.contrib.auth.models import User

from recovery.authority.access import Access
from recovery.errors import NotAllowedNow
from recovery.ledger.batch import Entry
from recovery.ledger.permission import require_reviewer
from recovery.ledger.unit_of_work import locked_entry
from recovery.models import Operation
from recovery.rules.review_options import Objection


def assign(*, access: Access, operation: Operation, owner: User | None) -> None:
    require_reviewer(access, operation)
    with locked_entry(operation) as entry:
        _held(entry).owner = owner


def snooze(*, access: Access, operation: Operation, period: timedelta | None) -> None:
    """The review deadline does not move, and news ends a snooze."""
    require_reviewer(access, operation)
    with locked_entry(operation) as entry:
        _held(entry).snoozed_until = entry.batch.now + period if period else None


def _held(entry: Entry) -> Operation:
    if not entry.operation.held_reason:
        raise NotAllowedNow(Objection.NOT_HELD.sentence)
    return entry.operation
