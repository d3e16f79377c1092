"""A number that a reviewer typed is a claim. Here it is proven, or taken back."""

from datetime import timedelta

from recovery.ledger.batch import Entry
from recovery.ledger.unit_of_work import locked_entry
from recovery.models import Operation, RepairStatus
from recovery.rules import schedule, steps
from recovery.rules.reasons import Reason
from recovery.rules.states import CLAIMS, NumberCheck

LONGEST_GAP = timedelta(hours=1)


def record_check(*, operation: Operation, number: str, verdict: NumberCheck | None, note: str) -> None:
    """`number` is as the provider spells it. `verdict` is None where that could not be read."""
    typed = operation.request_id
    with locked_entry(operation) as entry:
        operation = entry.operation
        if operation.request_id != typed or not operation.number_check_at:
            return  # a receipt, or another scheduler, was first
        assert operation.settled_at is not None
        is_ours, found = verdict == NumberCheck.OURS, verdict in (NumberCheck.OURS, NumberCheck.EXISTS)
        is_wrong = verdict == NumberCheck.WRONG or (bool(operation.receipt_ids) and not is_ours)
        if is_wrong or (found and not is_free(entry, number, proven=is_ours)):
            take_back(entry)
            entry.hold(Reason.NUMBER_WRONG, note=note)
        elif verdict is None:
            operation.number_check_at = schedule.next_read(operation.settled_at, entry.batch.now, longest=LONGEST_GAP)
        else:
            operation.number_check, operation.number_check_at = verdict, None
            operation.request_id = number if found else typed
            _owe_lookup(entry, not is_ours)
            entry.add_finding(Reason.NUMBER_CHECKED, operation.request_id)
            entry.apply(Reason.NUMBER_CHECKED, note=note)


def is_free(entry: Entry, number: str, *, proven: bool) -> bool:
    """Whether no other request keeps this number. One that was only typed gives way to one that is proven."""
    owner = entry.other_requests.exclude(request_id="").filter(request_id=number).first()
    if owner and proven and owner.number_check in CLAIMS:
        make_way(entry.batch.entry(owner.pk))
        return True
    return owner is None


def take_back(entry: Entry) -> None:
    """The caller holds it, and says why."""
    operation, batch = entry.operation, entry.batch
    operation.wrong_id, operation.request_id = operation.request_id, ""
    operation.number_check, operation.number_check_at = NumberCheck.WRONG, None
    if operation.withdrawn_ids:
        operation.withdrawn_ids = [one for one in operation.withdrawn_ids if one != operation.wrong_id]
        operation.withdrawn_at = batch.now if operation.withdrawn_ids and not operation.standing_ids else None
    _owe_lookup(entry, True)
    if not operation.by_link:  # a contractor spoke of this job, whatever its number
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
