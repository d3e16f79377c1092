"""What late and repeated evidence does to an operation, and what is kept of it."""

import pytest

from recovery import ledger
from recovery.errors import NotAllowedNow
from recovery.rules.outcomes import Outcome, Result
from recovery.rules.reasons import Reason
from tests.desk import fresh
from tests.mutants.replies import TOKEN

GUARDS = ["weighing", "recording", "receipts"]


@pytest.mark.parametrize("late", [TOKEN, Result(Outcome.UNKNOWN, Reason.TOKEN_PENDING)], ids=["token", "listed"])
def test_a_request_with_no_number_yet_contradicts_a_finding_of_not_created(desk, late):
    desk.use_contract({})
    operation = desk.submit()
    [stalled] = desk.claim()
    desk.time.advance(60)
    desk.claim()
    desk.decide(operation, "not_created")
    ledger.record(desk.provider_id, [(stalled, late)])
    operation = fresh(operation)
    assert (operation.held_reason, operation.provider_token) == ("receipt_after_end", late.token)
    assert operation.status.message.startswith("The service has this request after all.")
    with pytest.raises(NotAllowedNow, match="has this request"):
        desk.decide(operation, "resubmit")
