"""A sweep notes that it ran, and asks for a worker's heartbeat by the same road as real work.

So a worker's heartbeat shows that Redis carries wake-ups and that a worker takes them, not only that a process lives.
Recovery never reads these; people and monitors do.
"""

import socket
import time
from datetime import timedelta

from django.db.models import Max

from recovery import clock
from recovery.ledger import wakeups
from recovery.worker.models import Heartbeat, Kind

EVERY = 5
SILENT_AFTER = timedelta(seconds=30)
FORGOTTEN_AFTER = timedelta(days=1)

_next_beat = 0.0


def swept() -> None:
    """Call it after each sweep. It does something only every few seconds."""
    global _next_beat
    if time.monotonic() >= _next_beat:
        _next_beat = time.monotonic() + EVERY
        beat(Kind.SWEEP)
        wakeups.publish("recovery.heartbeat")


def beat(kind: Kind) -> None:
    now = clock.now()
    Heartbeat.objects.bulk_create(
        [Heartbeat(kind=kind, host=socket.gethostname(), seen_at=now)],
        update_conflicts=True,
        unique_fields=["kind", "host"],
        update_fields=["seen_at"],
    )
    Heartbeat.objects.filter(kind=kind, seen_at__lt=now - FORGOTTEN_AFTER).delete()


def silence(kind: Kind) -> timedelta | None:
    """The time since any host's last heartbeat of this kind. None if there has never been one."""
    last = Heartbeat.objects.filter(kind=kind).aggregate(last=Max("seen_at"))["last"]
    return last and clock.now() - last


def live_hosts(kind: Kind) -> list[str]:
    recent = Heartbeat.objects.filter(kind=kind, seen_at__gte=clock.now() - SILENT_AFTER)
    return list(recent.order_by("host").values_list("host", flat=True))
