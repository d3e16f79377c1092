"""A number that a reviewer typed is a claim. Here it is proven, or taken back."""

from datetime import timedelta

from recovery.ledger.batch import Entry
from recovery.ledger.unit_of_work import locked_entry
from recovery.models import Operation, RepairStatus
from recovery.rules import schedule, steps
from recovery.rules.reasons import Reason
from recovery.rules.states import CLAIMS, NumberCheck

LONGEST_GAP = timedelta(hours=1)


def record_check(*, operation: Operation, verdict: NumberCheck | None, note: str) -> None:
    """`verdict` is None where the provider could not be read, and UNCHECKED where it can never tell."""
    typed = operation.request_id
    with locked_entry(operation) as entry:
        operation = entry.operation
        if operation.request_id != typed or not operation.number_check_at:
            return  # a receipt, or another scheduler, was first
        assert operation.settled_at is not None
        if verdict is None:
            operation.number_check_at = schedule.next_read(operation.settled_at, entry.batch.now, longest=LONGEST_GAP)
        elif verdict == NumberCheck.WRONG or (operation.receipt_ids and verdict != NumberCheck.OURS):
            take_back(entry)
            entry.hold(Reason.NUMBER_WRONG, note=note)
        else:
            operation.number_check, operation.number_check_at = verdict, None
            _owe_lookup(entry, verdict != NumberCheck.OURS)
            entry.apply(Reason.NUMBER_CHECKED, note=note)


def take_back(entry: Entry) -> None:
    """The caller holds it, and says why."""
    operation, batch = entry.operation, entry.batch
    operation.wrong_id, operation.request_id = operation.request_id, ""
    operation.number_check, operation.number_check_at = NumberCheck.WRONG, None
    if operation.withdrawn_ids:
        operation.withdrawn_ids = [one for one in operation.withdrawn_ids if one != operation.wrong_id]
        operation.withdrawn_at = batch.now if operation.withdrawn_ids and not operation.standing_ids else None
    _owe_lookup(entry, True)
    RepairStatus.objects.filter(operation=operation).delete()
    started = operation.steps.filter(target=operation.wrong_id, settled_at=None)
    for step in batch.enter(started.values_list("pk", flat=True)):
        step.operation.failed_check = Reason.NUMBER_WRONG
        step.apply(Reason.NUMBER_WRONG)


def make_way(owner: Entry) -> None:
    """Its typed number is proven to be another report's, which is about to take it."""
    assert owner.operation.number_check in CLAIMS
    take_back(owner)
    owner.hold(Reason.NUMBER_WRONG, note=f"{owner.operation.wrong_id} is proven to be another report's.")
    # At once: the rows of one statement are saved in no fixed order, and a number confirms one request.
    Operation.objects.filter(pk=owner.operation.pk).update(request_id="", revision=owner.operation.revision)


def _owe_lookup(entry: Entry, wanted: bool) -> None:
    """A lookup goes to the address that the request was sent to, which may be retired."""
    entry.operation.lookup_owed = wanted and not steps.has_moved(entry.operation.terms, entry.batch.provider.terms)
