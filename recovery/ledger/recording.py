"""The last of a worker's three steps: keep what came back, and apply what it proves."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from recovery import prepared
from recovery.ledger.batch import Batch, locked, locking
from recovery.ledger.evidence import RequestIds, confirmed_as, judge, named_in, weigh
from recovery.models import Attempt, Source
from recovery.prepared import Slot, one_of
from recovery.providers.calls import Call
from recovery.rules.outcomes import Result
from recovery.rules.states import AttemptKind


def record(provider_id: int, results: Sequence[tuple[Call, Result]]) -> None:
    with locked(provider_id, wake=False) as batch:
        record_in(batch, results)


def record_in(batch: Batch, results: Sequence[tuple[Call, Result]]) -> None:
    named = named_in(receipt for _, result in results for receipt in result.receipts)
    operations, attempts, confirmed = _concerned(batch.provider.pk, [call.operation_id for call, _ in results], named)
    entries = {entry.operation.pk: entry for entry in batch.enter(operations, attempts)}
    request_ids = RequestIds(confirmed)
    for call, result in results:
        entry = entries[call.operation_id]
        entry.expire_lease()
        attempt = next(attempt for attempt in entry.attempts if attempt.id == call.attempt_id)
        if attempt.state == Attempt.RECORDED:
            continue  # an earlier try committed, and only its acknowledgement was lost
        result = judge(entry.operation, result, request_ids)
        source = Source.LATE_REPLY
        if attempt.state == Attempt.CLAIMED:
            attempt.record(result.outcome, result.reason, batch.now, result.retry_after)
            batch.end(attempt)
            source = Source.LOOKUP if call.kind == AttemptKind.LOOKUP else Source.REPLY
        weigh(entry, result, source=source, attempt=attempt)
        request_ids.note(entry.operation)


@prepared.Queries
def _concerned(provider_id: Slot, operation_ids: Slot, request_ids: Slot) -> list[QuerySet[Any]]:
    return [
        locking(provider_id).filter(one_of("pk", operation_ids)),
        Attempt.objects.filter(one_of("operation", operation_ids)),
        confirmed_as(provider_id, request_ids),
    ]
