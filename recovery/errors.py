"""Refusals that a person or a program can act on. Pages and the API show their message as it is."""

from typing import Any


class Refusal(Exception):
    status = 409
    code = "conflict"


class Forbidden(Refusal):
    status = 403
    code = "forbidden"


class Invalid(Refusal):
    """Input that is wrong, with a message for each field at fault."""

    status = 422
    code = "invalid"

    def __init__(self, faults: dict[str, str]) -> None:
        super().__init__(" ".join(faults.values()))
        self.faults = faults


class KeyReused(Refusal):
    status = 422
    code = "key-reused"


class QuotaSpent(Refusal):
    status = 429
    code = "quota-spent"


class Stale(Refusal):
    code = "stale-revision"


class NotAllowedNow(Refusal):
    code = "not-allowed-now"


class NoAmendments(Refusal):
    code = "no-amendments"


class NoWithdrawals(Refusal):
    code = "no-withdrawals"


class AlreadyReported(Refusal):
    code = "already-reported"

    def __init__(self, earlier: Any) -> None:  # an Operation, which is a layer above this
        super().__init__(f"This was already reported, as {earlier.reference}.")
        self.earlier = earlier
