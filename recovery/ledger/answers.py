"""What a contractor says by the link in our e-mail. People repeat themselves, mistype and change their minds."""

from dataclasses import replace

from django.db.models import Q, QuerySet

from recovery.errors import NotAllowedNow
from recovery.ledger.batch import Entry
from recovery.ledger.evidence import attach, weigh
from recovery.ledger.unit_of_work import locked_entry
from recovery.models import Evidence, Operation, RepairStatus, Source
from recovery.rules import numbers, payload
from recovery.rules.outcomes import Outcome, Result
from recovery.rules.reasons import Reason
from recovery.rules.repairs import Stage
from recovery.rules.states import ENDED_UNCONFIRMED, Answer, State

MOST_ANSWERS = 30  # history is kept for good, and whoever has the link can add to it


def accept(*, operation: Operation, answer: Answer, number: str = "") -> bool:
    """They have it, or have done it. Returns False where the number is another job's, and so was not taken."""
    with locked_entry(operation) as entry:
        operation = entry.operation
        number = numbers.among(number, operation.standing_ids)
        is_free = not (number and _is_anothers(entry, number))
        outcome = Outcome.RECEIPT if is_free else Outcome.CONFLICT
        is_new_number = bool(number) and not _said(operation).filter(request_id=number, outcome=outcome).exists()
        is_new_word = operation.answer not in (answer, Answer.DONE) or bool(operation.missing_as)
        if not (is_new_word or is_new_number):
            return is_free
        _require_room(operation)
        if is_new_number and not is_free:
            weigh(entry, _result(operation, outcome, Reason.REQUEST_ID_TAKEN, number), source=Source.LINK)
        if is_new_word or is_free:
            _take(entry, answer, number * is_free)
    return is_free


def decline(*, operation: Operation, note: str) -> None:
    """It is not theirs. That takes back whatever they said before, but only a reviewer ends the request."""
    with locked_entry(operation) as entry:
        operation, said = entry.operation, note.encode()
        latest = _said(operation).last()
        if latest and (latest.reason, latest.body_sha256) == (Reason.NOT_OURS, payload.digest(said)):
            return
        _require_room(operation)
        attach(entry, Result(Outcome.REFUSED, Reason.NOT_OURS, body=said, detail=note), Source.LINK, None)
        given_up = operation.state in ENDED_UNCONFIRMED and not operation.receipt_arrived
        operation.answer, operation.refusal = Answer.NOT_OURS, note
        RepairStatus.objects.filter(operation=operation).delete()
        if operation.state != State.CONFIRMED:
            operation.receipt_arrived, operation.conflict_arrived, operation.receipt_ids = False, False, []
        (entry.apply if given_up or operation.is_missing else entry.hold)(Reason.NOT_OURS)


def reopen(*, operation: Operation) -> None:
    """They pressed “done” by mistake, and still have the job."""
    with locked_entry(operation) as entry:
        operation = entry.operation
        if operation.answer == Answer.DONE:
            _require_room(operation)
            operation.answer = Answer.RECEIVED
            for repair in RepairStatus.objects.filter(operation=operation):
                repair.tell("not done", Stage.OPEN, at=entry.batch.now)
            entry.apply(Reason.SAID_NOT_DONE)


def _take(entry: Entry, answer: Answer, number: str) -> None:
    operation = entry.operation
    reason = Reason.SAID_DONE if answer == Answer.DONE else Reason.SAID_RECEIVED
    if answer == Answer.DONE and operation.answer != Answer.DONE:
        RepairStatus(operation=operation, read_at=entry.batch.now).tell(Answer.DONE, Stage.FIXED, at=entry.batch.now)
    if operation.answer != Answer.DONE:
        operation.answer, operation.refusal = answer, ""
    operation.resend_by = None
    weigh(entry, _result(operation, Outcome.RECEIPT, reason, number), source=Source.LINK)
    if operation.state == State.CONFIRMED and not (operation.request_id or operation.number_wrong):
        operation.request_id = number
    if operation.held_reason in (Reason.NOT_OURS, Reason.NO_ANSWER):  # neither is true any longer
        entry.hold(Reason.ANSWER_CHANGED if operation.held_reason == Reason.NOT_OURS else Reason.ANSWERED_LATE)


def _result(operation: Operation, outcome: Outcome, reason: Reason, number: str) -> Result:
    return Result(outcome, reason, (replace(operation.blank_receipt, request_id=number or None),))


def _said(operation: Operation) -> QuerySet[Evidence]:
    return operation.evidence.filter(source=Source.LINK)


def _is_anothers(entry: Entry, number: str) -> bool:
    """A contractor's number is typed too, so it displaces no other, not even a reviewer's."""
    return entry.other_requests.filter(Q(request_id=number) | Q(receipt_ids__contains=[number])).exists()


def _require_room(operation: Operation) -> None:
    if _said(operation).count() >= MOST_ANSWERS:
        raise NotAllowedNow("This job has had too many answers to take another. Please contact the council.")
