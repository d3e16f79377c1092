"""The ledger: the only code that changes an operation."""

from recovery.ledger.accepting import Intent, accept, accepted_before
from recovery.ledger.cancelling import cancel, record_phone_report
from recovery.ledger.cases import assign, snooze
from recovery.ledger.claiming import claim
from recovery.ledger.receipts import acknowledge_unmatched, take_receipt
from recovery.ledger.recording import record
from recovery.ledger.resolving import request_lookup, resolve
from recovery.ledger.switching import set_switch

__all__ = [
    "Intent",
    "accept",
    "accepted_before",
    "acknowledge_unmatched",
    "assign",
    "cancel",
    "claim",
    "record",
    "record_phone_report",
    "request_lookup",
    "resolve",
    "set_switch",
    "snooze",
    "take_receipt",
]
