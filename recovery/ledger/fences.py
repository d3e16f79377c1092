"""Raises the fence, and keeps a ledger that was restored from sending what it has forgotten sending."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from django.db import connection, transaction
from django.db.models import Max, Min

from recovery import clock
from recovery.ledger import fence_status
from recovery.ledger.batch import Batch, Entry
from recovery.ledger.evidence import RequestIds, judge, weigh
from recovery.ledger.receipts import acknowledge
from recovery.ledger.unit_of_work import CHUNK, locked
from recovery.models import Attempt, Contract, Operation, Provider, Source, UnmatchedReceipt
from recovery.models.fence import Cause, Fence
from recovery.rules.outcomes import Outcome, Receipt, Result
from recovery.rules.reasons import Reason
from recovery.rules.states import UNSETTLED, AttemptKind, State

log = logging.getLogger(__name__)

CLOCK_MARGIN = timedelta(hours=1)
# A copy that nothing detects may have been at work for a while, so its last call does not date it.
DECLARED_REACH = timedelta(days=30)


def raise_fence(cause: Cause, *, note: str = "", since: datetime | None = None) -> Fence:
    """One transaction, so that a fence that is up has held everything. Raised again, it holds everything again."""
    with transaction.atomic():
        lock_fence()
        providers = list(Provider.objects.order_by("pk").values_list("pk", flat=True))
        fence = Fence.objects.create(
            cause=cause, note=note, raised_at=clock.now(), doubt_since=since or _doubt_since(cause)
        )
        for provider_id in providers:
            _hold_unsettled(provider_id)
        fence_status.settle_here()
    log.warning("The ledger is fenced and sends nothing. %s. An admin must lift the fence.", Cause(cause).label)
    return fence


def notice_move() -> None:
    """Raise the fence if the ledger is not where it was."""
    if fence_status.read().moved:
        with transaction.atomic():
            lock_fence()
            if cause := fence_status.read().moved:  # another process may have been first
                raise_fence(cause)


def lock_fence() -> None:
    """Serializes raising and lifting. It comes before the ledger's other locks, and blocks no reader."""
    with connection.cursor() as cursor:
        cursor.execute("LOCK TABLE restore_fence IN SHARE ROW EXCLUSIVE MODE")


def enforce(batch: Batch) -> fence_status.FenceStatus:
    """Before a claim. The rules see a fence as every sending switch off; the stored switches stay as they are."""
    found = fence_status.read()
    if found.moved:
        transaction.on_commit(notice_move)
    if found.fenced:
        for switches in batch.switches.values():
            switches.sending = False
    return found


def recognize(batch: Batch, entries: list[Entry]) -> None:
    """A caller who repeats a forgotten request gets its id again. The provider's record then stands in for a send."""
    unsent = {
        name: entry
        for entry in entries
        for name in (str(entry.operation.id), entry.operation.reference)
        if entry.operation.state == State.READY
    }
    for record in UnmatchedReceipt.objects.filter(provider=batch.provider, receipt__operation_id__in=list(unsent)):
        receipt = Receipt(**record.receipt)
        entry = unsent[receipt.operation_id]
        operation = entry.operation
        if operation.state == State.READY:
            attempt = entry.add_forgotten_write()
            entry.apply(Reason.SENT_BEFORE_RESTORE, partial(operation.send, batch.now), attempt=attempt)
        if receipt.operation_id == operation.reference:
            # Such a record has no hash, so only a reviewer can tell whether the forgotten request said the same.
            receipt = replace(receipt, operation_id=str(operation.id), payload_sha256=operation.payload_sha256)
            entry.hold(Reason.SENT_BEFORE_RESTORE)
        result = Result(Outcome.RECEIPT, Reason.RECEIPT, (receipt,), body=bytes(record.body or b""))
        weigh(entry, judge(operation, result, RequestIds(batch, result.receipts)), source=Source.AUDIT)
        acknowledge(UnmatchedReceipt.objects.filter(pk=record.pk), by=None, note=f"It is {operation.reference}'s.")


def recognize_now(operation: Operation) -> Operation:
    """No claim comes while the fence is up, and until one did it would read "Not sent yet" and could be cancelled."""
    if not UnmatchedReceipt.objects.filter(receipt__operation_id__in=[str(operation.id), operation.reference]).exists():
        return operation
    with locked(operation.provider_id) as batch:
        entry = batch.entry(operation.pk)
        recognize(batch, [entry])
    return entry.operation


def _hold_unsettled(provider_id: int) -> None:
    with locked(provider_id, wake=False):  # kept to the end of the transaction, so no claim slips between chunks
        unsettled = Operation.objects.filter(provider=provider_id, state__in=UNSETTLED)
        ids = list(unsettled.values_list("pk", flat=True))
    for start in range(0, len(ids), CHUNK):
        with locked(provider_id, wake=False) as batch:
            for entry in batch.enter(ids[start : start + CHUNK]):
                entry.hold(Reason.RESTORED, attempt=entry.add_forgotten_write())


def _doubt_since(cause: Cause) -> datetime:
    """A moved ledger makes no call, so its last one came before the backup, and so before all that it forgot."""
    began = Contract.objects.aggregate(at=Min("created_at"))["at"] or clock.now()
    last_call = Attempt.objects.exclude(kind=AttemptKind.FORGOTTEN).aggregate(at=Max("claimed_at"))["at"] or began
    if cause == Cause.DECLARED:
        last_call = max(last_call - DECLARED_REACH, began)
    oldest_open = Operation.objects.filter(state__in=UNSETTLED).aggregate(at=Min("created_at"))["at"]
    return min(last_call, oldest_open or last_call) - CLOCK_MARGIN
