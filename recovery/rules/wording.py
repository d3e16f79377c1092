"""The words that staff read. They never claim more than the ledger can prove."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from recovery.rules.reasons import Explained, Reason
from recovery.rules.states import ClosedAs, ConfirmedBy, State

DO_NOT_REPEAT = "Do not report it again."


class Dispatch(Explained):
    """Whether anything reached the provider."""

    NOT_SENT = "not_sent", "Not sent"
    MAYBE = "maybe", "May have been received"
    RECEIVED = "received", "Received"
    NOT_CREATED = "not_created", "Sent, nothing created"


class Described(Protocol):
    """The fields of an operation that its wording depends on."""

    state: str
    may_have_landed: bool
    cancel_requested: bool
    phoned_at: datetime | None
    provider_token: str
    receipt_arrived: bool
    receipt_ids: list[str]
    conflict_arrived: bool
    request_id: str
    confirmed_by: str
    closed_as: str
    refusal: str
    held_reason: str


@dataclass(frozen=True)
class Status:
    dispatch: Dispatch
    headline: str
    detail: str = ""
    news: str = ""  # evidence against a final state, which staff read first

    @property
    def message(self) -> str:
        headline = f"{self.headline}." if self.detail or self.news else self.headline
        return " ".join(filter(None, [self.news, headline, self.detail]))


def status(operation: Described) -> Status:
    headline, detail = _words(operation)
    if operation.phoned_at:
        detail = f"{detail} {Reason.PHONED.sentence}".strip()
    return Status(_dispatch(operation), headline, detail, _news(operation))


def _dispatch(operation: Described) -> Dispatch:
    if operation.state == State.CONFIRMED or operation.receipt_arrived or operation.provider_token:
        return Dispatch.RECEIVED
    if operation.conflict_arrived:
        return Dispatch.MAYBE
    if operation.state == State.REJECTED:
        return Dispatch.NOT_CREATED
    if not operation.may_have_landed:
        return Dispatch.NOT_SENT
    return Dispatch.NOT_CREATED if operation.closed_as == ClosedAs.PROVEN_ABSENT else Dispatch.MAYBE


def _words(operation: Described) -> tuple[str, str]:
    wish = " It will not be sent again, as someone asked to cancel it." if operation.cancel_requested else ""
    match State(operation.state):
        case State.READY:
            return "Not sent yet", ""
        case State.DISPATCHED:
            return "Sent, waiting for the reply", wish.strip()
        case State.OUTCOME_UNKNOWN if operation.provider_token:
            return "The service has it", f"A request number is to come. {DO_NOT_REPEAT}"
        case State.OUTCOME_UNKNOWN:
            return "Sent, not confirmed", f"We are checking. {DO_NOT_REPEAT}{wish}"
        case State.NEEDS_REVIEW if operation.may_have_landed:
            arrived = " A receipt has arrived, for the reviewer to confirm." if operation.receipt_arrived else ""
            return "With the duty reviewer", f"May have been received. {DO_NOT_REPEAT}{arrived}{wish}"
        case State.NEEDS_REVIEW:
            return "With the duty reviewer", "Not sent."
        case State.CONFIRMED if not operation.request_id:
            return "Received", "This service gives no request number, and reports no progress."
        case State.CONFIRMED:
            on_word = operation.confirmed_by == ConfirmedBy.REVIEWER
            return f"Received as {operation.request_id}", "Confirmed by a reviewer, without a receipt." * on_word
        case State.REJECTED:
            return "Refused, nothing was created", f"The service said: {operation.refusal}" * bool(operation.refusal)
        case State.CANCELLED:
            return "Cancelled, never sent", ""
        case State.CLOSED:
            return "Closed by a reviewer", _CLOSED[ClosedAs(operation.closed_as)]


_CLOSED = {
    ClosedAs.PROVEN_ABSENT: "It was found not created, and that is proven.",
    ClosedAs.NOT_CREATED: "It was found not created. That is the reviewer's finding, not proof.",
    ClosedAs.UNKNOWABLE: "The outcome is accepted as unknowable. It may have been received.",
}


def _news(operation: Described) -> str:
    if operation.state == State.NEEDS_REVIEW:
        return ""
    news = []
    numbers = " and ".join(operation.receipt_ids)
    # This outlasts the hold: acknowledging a receipt does not make "nothing was created" true again.
    if operation.receipt_arrived and operation.state != State.CONFIRMED:
        news.append(f"The service has this request after all{f', as {numbers}' * bool(numbers)}. {DO_NOT_REPEAT}")
    elif operation.held_reason:
        news.append(Reason(operation.held_reason).sentence)
    elif operation.conflict_arrived and operation.state not in (State.CONFIRMED, State.CLOSED):
        news.append(f"The service may have this request after all. {DO_NOT_REPEAT}")
    if operation.held_reason:
        news.append("The duty reviewer is looking into it.")
    return " ".join(news)
