"""How the operations of a period ended, and how sure that is."""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Count, Exists, F, Func, IntegerField, OuterRef, Q, Sum
from django.db.models.functions import Greatest

from recovery.models import Attempt
from recovery.rules.outcomes import Outcome
from recovery.rules.reasons import Reason
from recovery.rules.states import Action, AttemptKind, ClosedAs, ConfirmedBy, State
from review.reports.table import Period, Report, Row, in_bands

WRITES = (AttemptKind.SEND, AttemptKind.REPLAY)
TIMES = {
    "Under 5 seconds": timedelta(seconds=5),
    "5 seconds to 1 minute": timedelta(minutes=1),
    "1 to 5 minutes": timedelta(minutes=5),
    "5 minutes to 1 hour": timedelta(hours=1),
    "1 to 4 hours": timedelta(hours=4),
    "4 to 24 hours": timedelta(days=1),
}
VERIFIED = (
    Q(confirmed_by=ConfirmedBy.RECEIPT)
    | Q(state__in=[State.REJECTED, State.CANCELLED])
    | Q(closed_as=ClosedAs.PROVEN_ABSENT)
)


def _accounting(period: Period) -> list[Row]:
    intents = period.operations.filter(action=Action.CREATE)
    numbers = Func("receipt_ids", function="cardinality", output_field=IntegerField())
    known = Q(state=State.CONFIRMED) | Q(receipt_arrived=True)
    operations = intents.aggregate(
        intents=Count("pk"),
        known=Sum(Greatest(numbers, 1), filter=known, default=0),
        doubtful=Count("pk", filter=~known & Q(may_have_landed=True) & ~Q(closed_as=ClosedAs.PROVEN_ABSENT)),
    )
    attempts = Attempt.objects.filter(operation__in=intents.order_by())
    calls = attempts.aggregate(
        writes=Count("pk", filter=Q(kind__in=WRITES)), lookups=Count("pk", filter=Q(kind=AttemptKind.LOOKUP))
    )
    sibling = Attempt.objects.filter(operation=OuterRef("operation"), kind__in=WRITES, outcome=Outcome.RECEIPT)
    return [
        ("Intents", operations["intents"]),
        ("Sends and replays", calls["writes"]),
        ("Lookups", calls["lookups"]),
        ("Requests known to exist", operations["known"]),
        ("Intents that may or may not have made a request", operations["doubtful"]),
        (
            "Attempts still unresolved after a sibling succeeded",
            attempts.filter(Exists(sibling), kind__in=WRITES, outcome=Outcome.UNKNOWN).count(),
        ),
    ]


def _time_to_outcome(period: Period) -> list[Row]:
    verified = period.operations.filter(VERIFIED).alias(took=F("settled_at") - F("created_at"))
    return in_bands(verified, "took", TIMES, "Over a day")


def _duplicates(period: Period) -> Iterable[Row]:
    for operation in period.rows(period.operations.filter(receipt_ids__len__gt=1)):
        yield operation.reference, operation.created_at, operation.asset, ", ".join(operation.receipt_ids)


def _on_word(period: Period) -> Iterable[Row]:
    confirmed = period.operations.filter(confirmed_by=ConfirmedBy.REVIEWER, events__reason=Reason.CONFIRMED_ON_WORD)
    return period.rows(confirmed.values_list("reference", "request_id", "events__actor__username", "events__note"))


def _failed_withdrawals(period: Period) -> Iterable[Row]:
    failed = [State.REJECTED, State.CANCELLED, State.CLOSED, State.NEEDS_REVIEW]
    for operation in period.rows(period.operations.filter(action=Action.WITHDRAW, state__in=failed)):
        yield operation.reference, operation.created_at, operation.asset, operation.status.message


ACCOUNTING = Report(
    "accounting",
    "Request accounting",
    "New requests only. An attempt whose own reply never came stays unresolved, even once another has a receipt.",
    ("What", "Count"),
    _accounting,
    charted=True,
)
TIME_TO_OUTCOME = Report(
    "time-to-outcome",
    "Time to a verified outcome",
    "From submission to a receipt, or to proof that nothing was created. A reviewer's word does not count.",
    ("Time", "Operations"),
    _time_to_outcome,
    charted=True,
)
DUPLICATES = Report(
    "duplicates",
    "Duplicates found",
    "Operations for which the service has more than one request.",
    ("Reference", "Submitted", "Asset", "Request numbers"),
    _duplicates,
)
ON_WORD = Report(
    "on-word",
    "Confirmed on a reviewer's word",
    "No receipt stood behind these when they were confirmed.",
    ("Reference", "Request number", "Reviewer", "Note"),
    _on_word,
)
FAILED_WITHDRAWALS = Report(
    "failed-withdrawals",
    "Failed withdrawals",
    "Compensations that were refused, stopped or never confirmed. The request may still stand.",
    ("Reference", "Submitted", "Asset", "Outcome"),
    _failed_withdrawals,
)
