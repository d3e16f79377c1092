"""Who has a case, and when it next wants attention. Neither is a decision, so the revision stays."""

from datetime import timedelta

from django.contrib.auth.models import User

from recovery.authority.access import Access
from recovery.errors import NotAllowedNow, Stale
from recovery.ledger.batch import Entry
from recovery.ledger.permission import require_reviewer
from recovery.ledger.unit_of_work import locked_entry
from recovery.models import Operation
from recovery.rules.review_options import Objection


def assign(*, access: Access, operation: Operation, owner: User | None, seen: int | None = None) -> None:
    """`seen` is the id of the owner that the reviewer saw, or 0 for none."""
    require_reviewer(access, operation)
    with locked_entry(operation) as entry:
        case = _held(entry)
        if seen not in (None, case.owner_id or 0) and case.owner not in (None, owner):
            raise Stale(f"{case.owner} has taken this case since you opened it. Nothing was changed.")
        case.owner = owner


def snooze(*, access: Access, operation: Operation, period: timedelta | None) -> None:
    """The review deadline does not move. That, or news, ends a snooze."""
    require_reviewer(access, operation)
    with locked_entry(operation) as entry:
        case = _held(entry)
        assert case.review_due_at is not None
        case.snoozed_until = min(entry.batch.now + period, case.review_due_at) if period else None


def _held(entry: Entry) -> Operation:
    if not entry.operation.held_reason:
        raise NotAllowedNow(Objection.NOT_HELD.sentence)
    return entry.operation
