"""A reviewer's decision, from a page or the API."""

from recovery import ledger, providers
from recovery.authority.access import Access
from recovery.errors import Invalid, NotAllowedNow
from recovery.ledger.review import require_decider
from recovery.models import Operation
from recovery.providers.calls import Unavailable
from recovery.rules.payload import clean_text
from recovery.rules.reasons import Reason
from recovery.rules.review_options import Decision
from recovery.rules.states import Action, State

REQUEST_ID_LIMIT = 200
# The events that take a case out of the queue.
CLOSING = (
    Reason.CONFIRMED_ON_RECEIPT,
    Reason.CONFIRMED_ON_WORD,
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
) -> Operation:
    require_decider(access, operation, decision)
    request_id = " ".join(clean_text(request_id).split()) if decision == Decision.CONFIRM else ""
    if len(request_id) > REQUEST_ID_LIMIT:
        raise Invalid({"request_id": f"A request number can have {REQUEST_ID_LIMIT} characters at most."})
    in_doubt = operation.state == State.NEEDS_REVIEW and operation.may_have_landed and not operation.receipt_arrived
    on_word = in_doubt and operation.action == Action.CREATE
    return ledger.resolve(
        access=access,
        operation=operation,
        revision=revision,
        decision=decision,
        note=note,
        request_id=request_id,
        check=_check_with_provider(operation, request_id) if request_id and on_word else "",
        separate_problem=separate_problem,
    )


def _check_with_provider(operation: Operation, request_id: str) -> str:
    """Catches a mistyped number before it becomes final. It runs before the ledger takes any lock."""
    terms = operation.contract.terms
    if not (terms.can.lookup and operation.provider.switches.get(organization=operation.organization).lookups):
        return f"{request_id} was not checked: lookups at this service are not offered, or are switched off."
    try:
        found = providers.adapter_of(terms).read_request(terms, request_id)
    except Unavailable as error:
        return f"{request_id} could not be checked with the service. {error}"
    if found is None:
        raise NotAllowedNow(f"The service says that it has no request {request_id}. Check the number.")
    if found.is_anothers(operation.id):
        raise NotAllowedNow(f"The service says that {request_id} belongs to another report. Check the number.")
    if not found.operation_id:
        return f"Checked with the service: {request_id} exists. The service does not say which report it is for."
    return f"Checked with the service: {request_id} exists."
