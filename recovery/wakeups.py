"""Redis only wakes workers. A wake-up carries no state and may be lost: the sweep sends another."""

import logging
import threading
import time
from functools import partial

from celery import current_app
from django.db import transaction

log = logging.getLogger(__name__)

# A message costs as much CPU as an operation does. The first goes at once. In a burst, the gaps double.
FIRST_GAP, LONGEST_GAP = 0.01, 0.16

_lock = threading.Lock()
_pending: set[int] = set()
_publishing = False


def wake_on_commit(provider_id: int) -> None:
    transaction.on_commit(partial(wake, provider_id))


def wake(provider_id: int) -> None:
    """Returns at once, so that no request waits on a Redis that is down or frozen. Bursts become one message."""
    global _publishing
    with _lock:
        _pending.add(provider_id)
        if _publishing:
            return
        _publishing = True
    threading.Thread(target=_publish_pending, name="wake-ups", daemon=True).start()


def publish(task: str, *args: object) -> None:
    try:
        current_app.send_task(task, args, retry=False)
    except Exception as error:
        log.warning("Could not wake a worker (%s). The sweep will try again.", type(error).__name__)


def _publish_pending() -> None:
    global _publishing
    gap = FIRST_GAP
    while True:
        with _lock:
            if not _pending:
                _publishing = False
                return
            provider_ids = list(_pending)
            _pending.clear()
        for provider_id in provider_ids:
            publish("recovery.drain", provider_id)
        time.sleep(gap)
        gap = min(2 * gap, LONGEST_GAP)
