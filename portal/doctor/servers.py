"""PostgreSQL, Redis, the clock, the scheduler and the workers."""

from collections.abc import Iterator
from datetime import timedelta

import psycopg
import redis
from django.conf import settings
from django.utils import timezone

from portal.doctor.findings import Finding, fault, ok, warning
from recovery import clock
from recovery.database import connect_directly, pending_migrations
from recovery.worker import heartbeats
from recovery.worker.models import Kind

CLOCK_TOLERANCE = timedelta(seconds=2)


def database() -> Iterator[Finding]:
    """The first finding says whether the ledger can be read."""
    try:
        with connect_directly() as direct:
            names = ["server_version", "fsync", "synchronous_commit", "transaction_read_only"]
            query = "SELECT name, setting FROM pg_settings WHERE name = ANY(%s)"
            found: dict[str, str] = dict(direct.execute(query, [names]).fetchall())
    except psycopg.Error as error:
        cause = str(error).strip().splitlines()[0]
        yield fault("database", f"PostgreSQL does not answer: {cause}", "Start it, or correct DATABASE_URL.")
        return
    if found["transaction_read_only"] == "on":
        yield fault("database", "PostgreSQL is read-only.", "Point DATABASE_URL at the primary, not at a standby.")
    elif pending := pending_migrations():
        yield fault("database", f"Migrations that are not applied: {pending}.", "Run `streetdesk migrate`.")
    else:
        yield ok("database", f"PostgreSQL {found['server_version']} answers, and its tables are up to date.")
    for name in ("fsync", "synchronous_commit"):
        if found[name] == "off":
            risk = f"{name} is off, so a crash can make the ledger forget a send."
            yield warning("database", risk, f"Set {name} = on in postgresql.conf.")


def broker() -> Iterator[Finding]:
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as client:
            client.set("streetdesk:doctor", "", ex=1)  # a replica or a full server answers PING too
    except (redis.RedisError, ValueError) as error:
        advice = "Start it, or correct REDIS_URL. Meanwhile requests are accepted and kept, but not sent."
        yield fault("redis", f"Redis takes no writes: {error}", advice)
    else:
        yield ok("redis", "Redis answers.")


def clocks() -> Iterator[Finding]:
    before, theirs, after = timezone.now(), clock.now(), timezone.now()
    apart = max(before - theirs, theirs - after, timedelta())
    if apart > CLOCK_TOLERANCE:
        text = f"This host's clock and the database's are {apart.total_seconds():.0f} s apart."
        yield fault("clock", text, "Run NTP on both. Deadlines, webhook signatures and sign-in codes depend on it.")
    else:
        yield ok("clock", f"This host and the database agree to within {CLOCK_TOLERANCE.seconds} s.")


def processes() -> Iterator[Finding]:
    sweeping, working = heartbeats.live_hosts(Kind.SWEEP), heartbeats.live_hosts(Kind.WORKER)
    if sweeping:
        yield ok("scheduler", f"Sweeping on {', '.join(sweeping)}.")
    else:
        yield fault("scheduler", f"No sweep has run {_since(Kind.SWEEP)}.", "Start `streetdesk scheduler`.")
    if working:
        yield ok("workers", f"Taking work on {', '.join(working)}.")
    elif sweeping:
        advice = "Start `streetdesk worker`. If one runs, see that it has this REDIS_URL and DATABASE_URL."
        yield fault("workers", f"No worker has taken a wake-up {_since(Kind.WORKER)}.", advice)
    else:
        advice = "Start the scheduler and `streetdesk worker`, and run this again."
        yield warning("workers", "Not known, as the scheduler is what asks them.", advice)


def _since(kind: Kind) -> str:
    silence = heartbeats.silence(kind)
    return "yet" if silence is None else f"for {silence.total_seconds():,.0f} s"
