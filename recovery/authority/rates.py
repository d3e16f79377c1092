"""Counts requests by the minute.

A request only ever touches this process's memory. A thread shares the counts with other processes through Redis,
a moment later. While Redis is away, each process applies the whole limit to what it sees itself.
"""

import math
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import cache

import redis
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry

from recovery.errors import Refusal

SHARE_EVERY = 0.1


class TooManyRequests(Refusal):
    status = 429
    code = "too-many-requests"

    def __init__(self, limit: int, retry_after: int) -> None:
        super().__init__(f"The limit is {limit:,} requests a minute. Nothing was done. Try again in {retry_after} s.")
        self.retry_after = retry_after


class Meter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._minute = 0
        self._known: Counter[str] = Counter()  # everyone's requests, as far as this process knows
        self._unshared: Counter[str] = Counter()
        self.sharing = False

    def count(self, key: str, limit: int, requests: int = 1) -> None:
        """Raises TooManyRequests once the limit is spent. With no requests, it only asks."""
        now = _now()
        with self._lock:
            if (minute := int(now // 60)) != self._minute:
                self._minute, self._known, self._unshared = minute, Counter(), Counter()
            if self._known[key] >= limit:
                raise TooManyRequests(limit, math.ceil(60 - now % 60))
            self._known[key] += requests
            self._unshared[key] += requests
            if self.sharing:
                return
            self.sharing = True
        threading.Thread(target=self._keep_sharing, name="rates", daemon=True).start()

    def _keep_sharing(self) -> None:
        while True:
            with self._lock:
                minute, news, self._unshared = self._minute, self._unshared, Counter()
                if not news:
                    self.sharing = False
                    return
            with suppress(redis.RedisError):
                self._learn(minute, _add_up(minute, news))
            time.sleep(SHARE_EVERY)

    def _learn(self, minute: int, totals: dict[str, int]) -> None:
        with self._lock:
            for key, total in totals.items() if minute == self._minute else ():
                self._known[key] = max(self._known[key], total + self._unshared[key])


def _add_up(minute: int, news: Counter[str]) -> dict[str, int]:
    pipeline = _client(settings.REDIS_URL).pipeline()
    for key, count in news.items():
        name = f"streetdesk:rate:{minute}:{key}"
        pipeline.incrby(name, count)
        pipeline.expire(name, 120)
    return dict(zip(news, pipeline.execute()[::2], strict=True))


@cache
def _client(url: str) -> redis.Redis:
    # A retry after a lost reply would count the same requests twice.
    return redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1, retry=Retry(NoBackoff(), 0))


def _now() -> float:
    return time.time()


meter = Meter()
