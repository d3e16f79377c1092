"""One call to a provider, one typed outcome. Whatever is not documented to mean something else is unknown."""

import logging
import traceback
from collections.abc import Callable

from recovery.providers import credentials, intake_v1, intake_v1_listing, mail, open311, transport
from recovery.providers.calls import Call, Protocol, Unsendable
from recovery.providers.open311 import listing as open311_listing
from recovery.providers.records import Listing
from recovery.rules.contract import Terms
from recovery.rules.outcomes import Outcome, Result
from recovery.rules.reasons import Reason
from recovery.rules.states import Action, AttemptKind

log = logging.getLogger(__name__)

PROTOCOLS: dict[str, Protocol] = {"intake-v1": intake_v1, "open311": open311}
LISTINGS: dict[str, Listing] = {"intake-v1": intake_v1_listing, "open311": open311_listing}


def protocol_of(terms: Terms) -> Protocol:
    return PROTOCOLS[terms.protocol]


def listing_of(terms: Terms) -> Listing:
    return LISTINGS[terms.protocol]


def perform(call: Call) -> Result:
    """Never raises: every call ends in a result that the ledger can record."""
    if call.action == Action.EMAIL:
        return credentials.scrub(mail.send(call), call.terms)
    result = _look_up(call) if call.kind == AttemptKind.LOOKUP else _write(call)
    return credentials.scrub(result, call.terms)


def _write(call: Call) -> Result:
    try:
        request = protocol_of(call.terms).write_request(call)
    except Exception as error:
        return _failure(call, error, Outcome.NOT_APPLIED)
    return _guarded(
        call, lambda: protocol_of(call.terms).read_write_reply(call, transport.send(request, call.deadline()))
    )


def _look_up(call: Call) -> Result:
    return _guarded(call, lambda: protocol_of(call.terms).look_up(call))


def _guarded(call: Call, exchange: Callable[[], Result]) -> Result:
    try:
        return exchange()
    except transport.NoReply as error:
        proves_nothing_left = not error.sent and call.kind != AttemptKind.LOOKUP
        outcome = Outcome.NOT_APPLIED if proves_nothing_left else Outcome.UNKNOWN
        return Result(outcome, error.reason, status=error.status, body=error.body)
    except Exception as error:
        return _failure(call, error, Outcome.UNKNOWN)


def _failure(call: Call, error: Exception, outcome: Outcome) -> Result:
    if isinstance(error, Unsendable):
        return Result(outcome, error.reason)
    if isinstance(error, credentials.MissingCredential):
        return Result(outcome, Reason.NO_CREDENTIAL, detail=str(error))
    # An exception's own text can quote a secret or the payload. Its type and place cannot.
    place = "".join(traceback.format_tb(error.__traceback__))
    log.error("Attempt %s failed with %s\n%s", call.attempt_id, type(error).__name__, place)
    return Result(outcome, Reason.FAULT, detail=f"{type(error).__name__}; the worker's log has the place.")
