"""Removes the ledger's erasable bytes. Hashes, states and history stay, and so does all that open work may need."""

import uuid
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from recovery.ledger.unit_of_work import lock_provider
from recovery.models import Operation, Payload, RawEvidence, UnmatchedReceipt

CHUNK = 500  # claims wait while a provider is locked


def at_rest(operations: QuerySet[Operation]) -> QuerySet[Operation]:
    """Those that are settled and not held, as are their request, its other steps and whatever took their place."""
    busy: set[uuid.UUID] = set()
    found = Operation.objects.filter(settled_at=None).values_list("parent", "original")
    links = [*found, *Operation.objects.exclude(held_reason="").values_list("parent", "original")]
    while needed := {pk for link in links for pk in link if pk} - busy:
        busy |= needed
        links = list(Operation.objects.filter(pk__in=needed).values_list("parent", "original"))
    request_rests = Q(parent=None) | Q(parent__settled_at__isnull=False, parent__held_reason="")
    settled = operations.filter(request_rests, settled_at__isnull=False, held_reason="")
    return settled.exclude(pk__in=busy).exclude(parent__in=busy)


def erase_text(operations: QuerySet[Operation]) -> int:
    """The payload, and the provider's words too, as they can quote it. Returns the number of payloads erased."""

    def erase(chunk: list[uuid.UUID]) -> int:
        RawEvidence.objects.filter(evidence__operation__in=chunk).delete()
        Operation.objects.filter(pk__in=chunk).exclude(refusal="").update(refusal="")
        return Payload.objects.filter(operation__in=chunk).delete()[0]

    return _under_lock(with_text(operations), erase)


def with_text(operations: QuerySet[Operation]) -> QuerySet[Operation]:
    has_raw = Exists(RawEvidence.objects.filter(evidence__operation=OuterRef("pk")))
    return operations.filter(Q(payload__isnull=False) | has_raw | ~Q(refusal=""))


def erase_evidence(before: datetime) -> int:
    """Raw replies that came, and whose operation was settled, before then. Returns their number."""
    old = RawEvidence.objects.filter(evidence__created_at__lt=before)
    operations = Operation.objects.filter(pk__in=old.values("evidence__operation"), settled_at__lt=before)
    count = _under_lock(operations, lambda chunk: old.filter(evidence__operation__in=chunk).delete()[0])
    return count + erase_records(UnmatchedReceipt.objects.filter(acknowledged_at__lt=before))


def erase_records(records: QuerySet[UnmatchedReceipt]) -> int:
    return records.filter(acknowledged_at__isnull=False, body__isnull=False).update(body=None)


def _under_lock(operations: QuerySet[Operation], erase: Callable[[list[uuid.UUID]], int]) -> int:
    """Asks again under the lock: a late receipt or a correction may have woken one since it was chosen."""
    chosen, count = defaultdict(list), 0
    for provider_id, pk in at_rest(operations).values_list("provider", "pk"):
        chosen[provider_id].append(pk)
    for provider_id, ids in chosen.items():
        for start in range(0, len(ids), CHUNK):
            with transaction.atomic():
                lock_provider(provider_id)
                chunk = at_rest(Operation.objects.filter(pk__in=ids[start : start + CHUNK]))
                count += erase(list(chunk.values_list("pk", flat=True)))
    return count
