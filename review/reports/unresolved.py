"""What is unsettled or held now, whenever it was submitted."""

from datetime import timedelta

from django.db.models import Count, F, Q, QuerySet, Value

from recovery import queries
from recovery.models import Operation
from recovery.rules.states import Action
from review import queue
from review.reports.table import Period, Report, Row, in_bands

AGES = {
    "Under 15 minutes": timedelta(minutes=15),
    "15 minutes to 1 hour": timedelta(hours=1),
    "1 to 4 hours": timedelta(hours=4),
    "4 to 24 hours": timedelta(days=1),
}


def _unresolved(period: Period) -> QuerySet[Operation]:
    return queries.unresolved(queries.reviewable(period.access)).order_by()


def _by_age(period: Period) -> list[Row]:
    return in_bands(_unresolved(period).alias(age=Value(period.now) - F("created_at")), "age", AGES, "Over a day")


def _by(field: str, period: Period) -> list[Row]:
    counts = _unresolved(period).values_list(field).annotate(n=Count("pk")).order_by("-n", field)
    return list(counts)


def _by_owner(period: Period) -> list[Row]:
    organization = period.access.organization
    cases = queue.with_owners(queries.cases(period.access), organization).values_list("owned_by")
    counts = cases.annotate(n=Count("pk"), late=Count("pk", filter=Q(review_due_at__lte=period.now))).order_by("-n")
    rows: list[Row] = [(owner or organization.duty_role, count, late) for owner, count, late in counts]
    return [*rows, ("Automatic recovery", _unresolved(period).filter(held_reason="").count(), 0)]


BY_AGE = Report("age", "By age", "Since it was submitted.", ("Age", "Operations"), _by_age, charted=True)
BY_ACTION = Report(
    "action",
    "By action",
    "What the operation asks for.",
    ("Action", "Operations"),
    lambda period: [(Action(action).label, count) for action, count in _by("action", period)],
    charted=True,
)
BY_CONSEQUENCE = Report(
    "consequence",
    "By consequence",
    "An admin sets it for each category.",
    ("Consequence", "Operations"),
    lambda period: [(level.capitalize(), count) for level, count in _by("consequence", period)],
    charted=True,
)
BY_OWNER = Report(
    "owner", "By owner", "Who acts on it next.", ("Owner", "Operations", "Overdue"), _by_owner, charted=True
)
