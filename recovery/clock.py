from datetime import datetime

from recovery import database


def now(reading: datetime | None = None) -> datetime:
    """The database's time, so that hosts whose clocks differ still agree on every lease and deadline.

    A query that has just read `clock_timestamp()` saves the round trip.
    """
    return reading or database.rows("SELECT clock_timestamp()")[0][0]
