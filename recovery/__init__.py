"""The ledger, and all that it needs to send a request and to find out what became of it."""

from recovery.aliases import Aliases

Aliases(
    {
        "recovery.facts": "recovery.ledger.snapshots",
        "recovery.providers.reading": "recovery.providers.reads",
        "recovery.rules.decisions": "recovery.rules.review_options",
        "recovery.verifying": "recovery.conformance",
    }
)
