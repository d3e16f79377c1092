"""What a clerk says to a caller. Like the status, it never claims more than the ledger can prove."""

from recovery.models import Operation
from recovery.rules.states import State
from recovery.rules.wording import Dispatch

_LETTERS = "Charlie Delta Foxtrot Hotel Juliet Kilo Lima Mike Papa Quebec Romeo Tango Victor Whiskey X-ray Yankee"
_SPELLING = {word[0]: word for word in _LETTERS.split()}


def spelled(reference: str) -> str:
    return ", ".join(
        " ".join(_SPELLING.get(character, character) for character in group) for group in reference.split("-")
    )


def sentence(operation: Operation) -> str:
    return f"{_state(operation)} Your reference is {operation.reference}."


def _state(operation: Operation) -> str:
    dispatch = operation.status.dispatch
    if operation.withdrawn_at and operation.withdrawn_on_word:
        return "Our reviewer has recorded your report as withdrawn. We have no receipt for that from the service."
    if operation.withdrawn_at:
        return "Your report was withdrawn at the maintenance service."
    if dispatch == Dispatch.RECEIVED:
        number = f", as {operation.present_id}" if operation.present_id else ""
        return f"The maintenance service has received your report{number}."
    if operation.phoned_at:
        return "We have passed your report on by phone."
    if dispatch == Dispatch.MAYBE and operation.is_unsettled:
        return "We have sent your report, and are checking that it arrived. You do not need to report it again."
    if operation.resubmission:
        return f"Your report goes on under a new reference, {operation.resubmission.reference}."
    if dispatch == Dispatch.MAYBE:
        return "We sent your report, but could not confirm that it arrived."
    if operation.is_unsettled:
        return "We have recorded your report. It has not been sent on yet, and you do not need to report it again."
    if operation.state == State.CANCELLED:
        return "Your report was cancelled, and was not sent on."
    return "The maintenance service does not have your report."
