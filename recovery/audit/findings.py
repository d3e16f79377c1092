from dataclasses import dataclass, field

from recovery.models import Operation
from recovery.rules.reasons import Explained


class Kind(Explained):
    DUPLICATE = "duplicate", "The service has more than one request for it."
    UNMATCHED = "unmatched", "The service has a request from Streetdesk that the ledger does not know."
    MISSING = "missing", "It is confirmed, but the service's records do not have it."
    CONTRADICTED = "contradicted", "The service has it, though the ledger did not show it as created."
    WRONG_NUMBER = "wrong_number", "The number that a reviewer typed is wrong."
    MISMATCH = "mismatch", "The service's record does not match what was approved."


@dataclass(frozen=True)
class Finding:
    kind: Kind
    provider: str
    reference: str  # the operation's, or what the provider's record calls it
    request_ids: tuple[str, ...]
    operation: Operation | None
    is_new: bool  # this audit opened its case

    def __str__(self) -> str:
        return f"{self.reference} ({', '.join(self.request_ids) or 'no number'}): {self.kind.sentence}"


@dataclass
class Summary:
    """One provider's audit."""

    provider: str
    has_listing: bool = True
    records: int = 0  # the organization's own, in the provider's list
    findings: int = 0
    opened: int = 0
    problem: str = ""  # why it is incomplete. What it found until then stands.
    notes: list[str] = field(default_factory=list)
