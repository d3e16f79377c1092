"""When a confirmed request's progress is read, and what counts as its end."""

from datetime import datetime, timedelta

FIRST_READ = timedelta(hours=1)
LONGEST_GAP = timedelta(days=2)
# However often people ask, the provider is asked about one request no more often than this.
SHORTEST_GAP = timedelta(seconds=5)
# No protocol lists every status. Any other counts as open, which only keeps the guard up.
CLOSED = frozenset({"closed", "completed", "resolved", "fixed", "withdrawn", "cancelled"})


def is_closed(status: str) -> bool:
    return status.strip().lower() in CLOSED


def next_read(confirmed_at: datetime, now: datetime) -> datetime:
    """The gap is the request's age, so it doubles: about twenty reads in thirty days."""
    return now + min(max(now - confirmed_at, FIRST_READ), LONGEST_GAP)
