"""A worker's loop for one provider: claim, call, record. It retries no call; it only asks the ledger again."""

import logging
import queue
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.db import InterfaceError, OperationalError, connection

from recovery import ledger, providers
from recovery.ledger.claims import Claimed
from recovery.providers.adapter import failure
from recovery.providers.calls import Call
from recovery.rules.outcomes import Outcome, Result
from recovery.rules.states import Action

log = logging.getLogger(__name__)

Finished = tuple[Call, Result]
# How long results are kept while the database is away. After that their leases expire, which means unknown.
RECORD_PATIENCE = 30
MOST_THREADS = 1000
# How long a result waits for the other calls under way. Most of a transaction's cost is the same for one as for eight.
LINGER = 0.015
NOTHING = Claimed([], more=False, cap=MOST_THREADS)

stopping = threading.Event()
_lock = threading.Lock()
_inboxes: dict[int, queue.SimpleQueue[Finished | None]] = {}


def drain(provider_id: int) -> None:
    """Work until nothing is due. A process runs one loop for each provider, so a slow one cannot fill its pool."""
    with _lock:
        if provider_id in _inboxes:
            _inboxes[provider_id].put(None)
            return
        inbox = _inboxes[provider_id] = queue.SimpleQueue()
    try:
        _Loop(provider_id, inbox).run()
    finally:
        with _lock:
            if _inboxes.get(provider_id) is inbox:
                del _inboxes[provider_id]


class _Loop:
    def __init__(self, provider_id: int, inbox: queue.SimpleQueue[Finished | None]) -> None:
        self.provider_id = provider_id
        self.inbox = inbox  # finished calls, and None for each wake-up
        self.running: dict[uuid.UUID, Call] = {}  # by attempt

    def run(self) -> None:
        with ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="call") as pool:
            finished: list[Finished] = []
            while True:
                claimed = self.record_and_claim(finished)
                connection.close()  # back to the pool: no connection is held while a call is under way
                for call, _ in finished:
                    del self.running[call.attempt_id]
                for call in claimed.calls:
                    self.running[call.attempt_id] = call
                    pool.submit(self.call, call)
                if not (claimed.more or self.running) and self.retire():
                    return
                finished = self.collect(wait=not claimed.more)
                while not finished and self.fills(claimed.cap):  # a wake-up is of no use until one of them ends
                    finished = self.collect(wait=True)

    def record_and_claim(self, finished: list[Finished]) -> Claimed:
        """The two share a commit. If that fails, they go one by one, so that no result is lost to a bad claim."""
        if finished and not stopping.is_set():
            try:
                return ledger.record_and_claim(self.provider_id, finished)
            except Exception:
                log.warning("Could not record and claim at once. Trying them apart.", exc_info=True)
                connection.close()
        if finished:
            self.record(finished)
        try:
            return NOTHING if stopping.is_set() else ledger.claim(self.provider_id)
        except Exception:
            log.exception("Could not claim work. The sweep will try again.")
            return NOTHING  # the calls under way must still be recorded

    def fills(self, cap: int) -> bool:
        return sum(call.action != Action.EMAIL for call in self.running.values()) >= cap

    def call(self, call: Call) -> None:
        """Always posts a result, or the call would keep its place under the cap for good."""
        try:
            result = providers.perform(call)
        except Exception as error:
            result = failure(call, error, Outcome.UNKNOWN)
        self.inbox.put((call, result))

    def retire(self) -> bool:
        """Leave, unless a wake-up came in since the last claim."""
        with _lock:
            if self.inbox.empty():
                del _inboxes[self.provider_id]
                return True
            return False

    def collect(self, *, wait: bool) -> list[Finished]:
        items = [self.inbox.get()] if wait else []
        until = time.monotonic() + (LINGER if any(items) else 0)
        with suppress(queue.Empty):
            while True:
                patience = until - time.monotonic() if sum(map(bool, items)) < len(self.running) else 0
                items.append(self.inbox.get(timeout=max(patience, 0)))
        return [item for item in items if item]

    def record(self, finished: list[Finished]) -> None:
        give_up_at = time.monotonic() + RECORD_PATIENCE
        while True:
            try:
                return ledger.record(self.provider_id, finished)
            except (OperationalError, InterfaceError):
                connection.close()
                if time.monotonic() > give_up_at:
                    log.exception("The database is away, and %d results were not recorded.", len(finished))
                    return None
                time.sleep(0.5)
            except Exception:
                if len(finished) == 1:
                    log.exception("Could not record attempt %s. Its lease will expire.", finished[0][0].attempt_id)
                    return None
                for one in finished:  # one bad result must not cost the others theirs
                    self.record([one])
                return None
