from datetime import datetime

from recovery import prepared


def now() -> datetime:
    """The database's time, so that hosts whose clocks differ still agree on every lease and deadline."""
    return prepared.execute("SELECT clock_timestamp()")[0][0]
