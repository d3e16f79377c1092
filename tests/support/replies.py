"""Results written by hand, for tests of what the ledger makes of them. They need no call, and so are quick."""

from recovery import ledger
from recovery.models import Source
from recovery.rules.outcomes import Outcome, Receipt, Result
from recovery.rules.reasons import Reason
from tests.support.desk import fresh

LOST = Result(Outcome.UNKNOWN, Reason.TIMED_OUT)
EMPTY = Result(Outcome.EMPTY, Reason.NOT_FOUND)
BUSY = Result(Outcome.NOT_APPLIED, Reason.BUSY)
REFUSED = Result(Outcome.REFUSED, Reason.INVALID)
TOKEN = Result(Outcome.TOKEN, Reason.TOKEN, token="T-1")


def receipt(operation, *request_ids, version=1, **changes):
    named = {"operation_id": str(operation.id), "organization": "demo", "payload_sha256": operation.payload_sha256}
    receipts = tuple(Receipt(one, **named | changes, version=version) for one in request_ids or ["SR-1"])
    return Result(Outcome.RECEIPT, Reason.RECEIPT, receipts)


def answer(desk, operation, result):
    """Make this operation's next call, which must be the only one that is due by then, end so."""
    desk.time.advance_to(fresh(operation).next_action_at)
    [call] = desk.claim()
    assert call.operation_id == operation.id
    ledger.record(desk.provider_id, [(call, result)])
    return fresh(operation)


def push(desk, operation, result):
    ledger.take_receipt(provider=desk.provider, result=result, source=Source.WEBHOOK)
    return fresh(operation)


def confirmed(desk, request_id="SR-1", **options):
    operation = desk.submit(**options)
    return answer(desk, operation, receipt(operation, request_id))


def held(desk, operation=None):
    """A case whose one write may have landed. The contract must offer nothing."""
    operation = answer(desk, operation or desk.submit(), LOST)
    desk.time.advance_to(operation.next_action_at)
    assert desk.claim() == []
    return fresh(operation)


def absent(desk, operation=None):
    """Closed by a reviewer as not created. The contract must offer nothing."""
    return desk.decide(held(desk, operation), "not_created", note="Not there.")


def step_receipt(step, version=2):
    return receipt(fresh(step), fresh(step).target, version=version)
