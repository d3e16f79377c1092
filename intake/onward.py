"""Leads from where a caller, a place or a correction was noted to the requests that now carry the report."""

import uuid
from collections.abc import Iterable

from recovery.models import Operation


def requests_from(ids: Iterable[uuid.UUID]) -> set[uuid.UUID]:
    """These operations' requests, and each that has taken their place since."""
    found = {parent or pk for pk, parent in Operation.objects.filter(pk__in=list(ids)).values_list("pk", "parent")}
    latest = found
    while latest := set(Operation.objects.filter(original__in=latest).values_list("pk", flat=True)):
        found = found | latest
    return found
