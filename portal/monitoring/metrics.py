"""Prometheus metrics, read from the ledger at each scrape. So every web host gives the same ones."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Count, F, Min, Q, Sum
from prometheus_client.core import GaugeHistogramMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from recovery import clock, database, queries
from recovery.ledger import fence_status
from recovery.models import Operation, Provider, Switches, UnmatchedReceipt
from recovery.rules.states import UNSETTLED
from recovery.worker import heartbeats
from recovery.worker.models import Kind

OUTCOME_BUCKETS = (0.5, 1, 2, 5, 10, 30, 60, 300, 900, 3600, 4 * 3600)
OUTCOME_PERIOD = timedelta(hours=24)


class Ledger(Collector):
    def collect(self) -> Iterator[Metric]:
        now = clock.now()
        uses = list(Switches.objects.select_related("organization", "provider"))
        yield from _backlog(uses, now)
        yield from _cases(uses, now)
        yield from _providers(uses, now)
        yield _time_to_outcome(uses, now)
        yield from _installation()


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"streetdesk_{name}", meaning, labels=labels)


def _backlog(uses: list[Switches], now: datetime) -> Iterator[Metric]:
    labels = ("organization", "provider", "state")
    size = _gauge("backlog_operations", "Unsettled operations.", *labels)
    age = _gauge("backlog_oldest_seconds", "The age of the oldest unsettled operation.", *labels)
    # True of everything unsettled, and it lets PostgreSQL use two small indexes and not read the whole ledger.
    unsettled = Operation.objects.filter(~Q(next_action_at=None) | ~Q(held_reason=""), state__in=UNSETTLED)
    rows = unsettled.values_list(*labels).annotate(Count("pk"), Min("created_at"))
    found = {row[:3]: row[3:] for row in rows}
    for use in uses:
        for state in sorted(UNSETTLED):
            count, oldest = found.get((use.organization_id, use.provider_id, state), (0, now))
            names = [use.organization.slug, use.provider.name, str(state)]
            size.add_metric(names, count)
            age.add_metric(names, (now - oldest).total_seconds())
    yield from (size, age)


def _cases(uses: list[Switches], now: datetime) -> Iterator[Metric]:
    held = _gauge("cases", "Operations that are held for a person.", "organization")
    overdue = _gauge("cases_overdue", "Cases past their review deadline.", "organization")
    for organization in dict.fromkeys(use.organization for use in uses):
        cases = organization.operations.exclude(held_reason="")
        held.add_metric([organization.slug], cases.count())
        overdue.add_metric([organization.slug], cases.filter(review_due_at__lt=now).count())
    yield from (held, overdue)


def _providers(uses: list[Switches], now: datetime) -> Iterator[Metric]:
    breaker = _gauge("breaker_open", "1 while the breaker pauses first sends.", "provider")
    lag = _gauge("sweep_lag_seconds", "How long the oldest due work has waited for a worker.", "provider")
    unmatched = _gauge("unmatched_receipts", "Receipts that match no operation and wait for a reviewer.", "provider")
    for provider in Provider.objects.all():
        due, params = queries.due(provider, provider, [use for use in uses if use.provider_id == provider.pk], now)
        oldest = database.rows(f"SELECT min(next_action_at) FROM recovery_operation WHERE {due}", params)[0][0] or now
        waiting = UnmatchedReceipt.objects.filter(provider=provider, acknowledged_at=None)
        breaker.add_metric([provider.name], provider.breaker.in_outage)
        lag.add_metric([provider.name], (now - oldest).total_seconds())
        unmatched.add_metric([provider.name], waiting.count())
    switch = _gauge("switch_on", "0 while a switch is off.", "organization", "provider", "switch")
    for use in uses:
        for name in Switches.NAMES:
            switch.add_metric([use.organization.slug, use.provider.name, name], getattr(use, name))
    yield from (breaker, lag, unmatched, switch)


def _time_to_outcome(uses: list[Switches], now: datetime) -> Metric:
    histogram = GaugeHistogramMetricFamily(
        "streetdesk_time_to_outcome_seconds",
        "From acceptance to a final state, for the settled operations that were accepted in the last 24 hours.",
        labels=["organization", "provider"],
    )
    buckets = {str(float(most)): Count("pk", filter=Q(took__lte=timedelta(seconds=most))) for most in OUTCOME_BUCKETS}
    for use in uses:
        recent = use.organization.operations.filter(provider=use.provider, created_at__gte=now - OUTCOME_PERIOD)
        settled = recent.exclude(settled_at=None).alias(took=F("settled_at") - F("created_at"))
        counts = settled.aggregate(
            **buckets, **{"+Inf": Count("pk")}, total=Sum(F("settled_at") - F("created_at"), default=timedelta())
        )
        total = counts.pop("total").total_seconds()
        histogram.add_metric([use.organization.slug, use.provider.name], list(counts.items()), total)
    return histogram


def _installation() -> Iterator[Metric]:
    silence = _gauge("heartbeat_age_seconds", "The time since a sweep ran, or since a worker took a wake-up.", "kind")
    for kind in Kind:
        quiet = heartbeats.silence(kind)
        silence.add_metric([kind.value], math.inf if quiet is None else quiet.total_seconds())
    fenced = _gauge("fenced", "1 while the ledger is fenced and sends nothing.")
    fenced.add_metric([], fence_status.read().fenced)
    yield from (silence, fenced)
