from datetime import datetime

from django.db.models import DateTimeField, Func

from recovery import database

READING = Func(function="clock_timestamp", output_field=DateTimeField())


def now(reading: datetime | None = None) -> datetime:
    """The database's time, so that hosts whose clocks differ still agree on every lease and deadline.

    A query that has just taken a READING saves the round trip.
    """
    return reading or database.rows("SELECT clock_timestamp()")[0][0]
