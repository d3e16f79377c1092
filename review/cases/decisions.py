"""A reviewer's decision, from a page or the API."""

from recovery import ledger, number_checks
from recovery.authority.access import Access
from recovery.errors import Invalid, NotAllowedNow
from recovery.ledger.review import require_decider
from recovery.models import Operation
from recovery.rules.payload import clean_text
from recovery.rules.reasons import Reason
from recovery.rules.review_options import Decision
from recovery.rules.states import Action, NumberCheck, State

REQUEST_ID_LIMIT = 200
# The events that take a case out of the queue.
CLOSING = (
    Reason.CONFIRMED_ON_RECEIPT,
    Reason.CONFIRMED_ON_WORD,
    Reason.NUMBER_REPLACED,
    Reason.PROVEN_ABSENT,
    Reason.FOUND_NOT_CREATED,
    Reason.UNKNOWABLE_ACCEPTED,
    Reason.CANCELLED,
    Reason.ACKNOWLEDGED,
)


def decide(
    *,
    access: Access,
    operation: Operation,
    revision: int,
    decision: Decision,
    note: str,
    request_id: str = "",
    separate_problem: bool = False,
    unchecked: bool = True,
) -> Operation:
    """`unchecked` is the reviewer's leave to confirm a typed number that cannot be checked."""
    require_decider(access, operation, decision)
    request_id = " ".join(clean_text(request_id).split()) if decision == Decision.CONFIRM else ""
    if len(request_id) > REQUEST_ID_LIMIT:
        raise Invalid({"request_id": f"A request number can have {REQUEST_ID_LIMIT} characters at most."})
    verdict, words = None, ""
    if request_id and _rests_on_word(operation):
        request_id, verdict, words = number_checks.check(operation, request_id)  # before the ledger takes any lock
        if verdict == NumberCheck.WRONG:
            raise NotAllowedNow(f"{words} Check the number.")
        if verdict in (None, NumberCheck.UNCHECKED) and not unchecked:
            raise Invalid({"unchecked": f"{words} If you are sure of it, tick “Confirm unchecked”."})
    return ledger.resolve(
        access=access,
        operation=operation,
        revision=revision,
        decision=decision,
        note=note,
        request_id=request_id,
        check=words,
        verdict=verdict or NumberCheck.UNCHECKED,
        separate_problem=separate_problem,
    )


def _rests_on_word(operation: Operation) -> bool:
    is_open = operation.state == State.NEEDS_REVIEW or operation.number_wrong
    in_doubt = operation.may_have_landed and not (operation.receipt_arrived or operation.absence_proven)
    return is_open and in_doubt and operation.action == Action.CREATE
