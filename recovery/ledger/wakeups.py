"""Redis only wakes workers. A wake-up carries no state and may be lost: the sweep sends another."""

import logging
import threading
import time
from functools import partial

from celery import current_app
from django.db import transaction

log = logging.getLogger(__name__)

# A message costs as much CPU as an operation does. The first goes at once. While wake-ups come faster
# than messages go, the gaps between those double.
FIRST_GAP, LONGEST_GAP = 0.01, 0.16

_lock = threading.Lock()
_pending: dict[int, int] = {}  # for each provider that has a thread publishing: wake-ups since its last message


def wake_on_commit(provider_id: int) -> None:
    transaction.on_commit(partial(wake, provider_id))


def wake(provider_id: int) -> None:
    """Returns at once, so that no request waits on a Redis that is down or frozen. Bursts become one message."""
    with _lock:
        is_publishing = provider_id in _pending
        _pending[provider_id] = _pending.get(provider_id, 0) + 1
    if not is_publishing:
        threading.Thread(target=_publish_pending, args=[provider_id], name="wake-ups", daemon=True).start()


def publish(task: str, *args: object) -> None:
    try:
        current_app.send_task(task, args, retry=False)
    except Exception as error:
        log.warning("Could not wake a worker (%s). The sweep will try again.", type(error).__name__)


def _publish_pending(provider_id: int) -> None:
    gap = FIRST_GAP
    while True:
        with _lock:
            if not (count := _pending.pop(provider_id)):
                return
            _pending[provider_id] = 0
        publish("recovery.drain", provider_id)
        gap = min(2 * gap, LONGEST_GAP) if count > 1 else FIRST_GAP
        time.sleep(gap)
