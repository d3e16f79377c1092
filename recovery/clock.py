from datetime import datetime

from django.db import connection


def now() -> datetime:
    """The database's time, so that hosts whose clocks differ still agree on every lease and deadline."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT clock_timestamp()")
        return cursor.fetchone()[0]
