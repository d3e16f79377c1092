"""The words that staff read. They never claim more than the ledger can prove."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Protocol

from recovery.rules.reasons import Explained, Reason
from recovery.rules.states import UNSETTLED, Action, ClosedAs, ConfirmedBy, State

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
    recovery_ends_at: datetime | None
    review_due_at: datetime | None
    failed_check: str
    action: str
    waiting: bool
    target: str
    photos: int
    photos_confirmed: int
    withdrawn_ids: list[str]
    withdrawn_at: datetime | None

    @property
    def withdrawn_on_word(self) -> bool: ...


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


def status(operation: Described, zone: tzinfo = UTC) -> Status:
    if _is_contradicted(operation):
        headline, detail = f"Earlier recorded as {_CONTRADICTED[State(operation.state)]}", ""
    else:
        headline, detail = _words(operation) if operation.action == Action.CREATE else _step_words(operation)
    detail = f"{detail} {_wish(operation, zone)}".strip()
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


def _is_contradicted(operation: Described) -> bool:
    """The state is final, but evidence has come against it, so its usual words would be untrue."""
    in_doubt = operation.conflict_arrived and operation.closed_as != ClosedAs.UNKNOWABLE
    return operation.state in _CONTRADICTED and (operation.receipt_arrived or in_doubt)


def _wish(operation: Described, zone: tzinfo) -> str:
    """A wish to cancel is not a cancellation, so it says when more will be known."""
    if not (operation.cancel_requested and operation.may_have_landed and operation.state in UNSETTLED):
        return ""
    wish = "It will not be sent again, as someone asked to cancel it."
    if operation.provider_token and not operation.review_due_at:
        return f"{wish} A reviewer can take it up once it has its number."
    due = operation.review_due_at or operation.recovery_ends_at
    if due is None:
        return wish
    due = (due + timedelta(seconds=59)).astimezone(zone)  # rounded up, as it is a promise
    return f"{wish} Expect news by {due:%H:%M} on {due.day} {due:%B}."


def _words(operation: Described) -> tuple[str, str]:
    match State(operation.state):
        case State.READY:
            return "Not sent yet", ""
        case State.DISPATCHED:
            return "Sent, waiting for the reply", ""
        case State.OUTCOME_UNKNOWN if operation.provider_token:
            return "The service has it", f"A request number is to come. {DO_NOT_REPEAT}"
        case State.OUTCOME_UNKNOWN:
            return "Sent, not confirmed", f"We are checking. {DO_NOT_REPEAT}"
        case State.NEEDS_REVIEW if operation.may_have_landed:
            arrived = " A receipt has arrived, for the reviewer to confirm." if operation.receipt_arrived else ""
            return "With the duty reviewer", f"May have been received. {DO_NOT_REPEAT}{arrived}"
        case State.NEEDS_REVIEW:
            return "With the duty reviewer", "Not sent."
        case State.CONFIRMED if not operation.request_id:
            return (
                "Received",
                "The service took it without giving a request number, so its progress cannot be followed here.",
            )
        case State.CONFIRMED:
            return _received(operation)
        case State.REJECTED:
            return "Refused, nothing was created", f"The service said: {operation.refusal}" * bool(operation.refusal)
        case State.CANCELLED:
            return "Cancelled, never sent", Reason.REPLACED.sentence * (operation.failed_check == Reason.REPLACED)
        case State.CLOSED:
            return "Closed by a reviewer", _CLOSED[ClosedAs(operation.closed_as)]


def _received(operation: Described) -> tuple[str, str]:
    on_word = [_WITHDRAWN_ON_WORD] * bool(operation.withdrawn_on_word)
    if operation.withdrawn_at:
        withdrawn = "Recorded as withdrawn" if on_word else "Withdrawn at the service"
        return f"{withdrawn}, as {' and '.join(operation.withdrawn_ids)}", " ".join([*on_word, _NOT_UNDONE])
    standing = [one for one in (operation.request_id, *operation.receipt_ids) if one not in operation.withdrawn_ids]
    headline = f"Received as {next(iter(standing), operation.request_id)}"
    if missing := operation.photos - operation.photos_confirmed:
        headline += f"; {missing} of {operation.photos} photo{'s' * (operation.photos > 1)} not confirmed"
    details = [_ON_WORD] * (operation.confirmed_by == ConfirmedBy.REVIEWER)
    details += [f"The duplicate {one} was withdrawn." for one in operation.withdrawn_ids]
    return headline, " ".join(details + on_word)


def _step_words(step: Described) -> tuple[str, str]:
    action = Action(step.action)
    name = f"{action.label} of {step.target}" if action == Action.WITHDRAW else action.label
    why = Reason(step.failed_check).sentence if step.failed_check else ""
    doubt = "It may or may not have gone to the caller." if action == Action.EMAIL else "May have been received."
    match State(step.state):
        case State.READY if step.waiting:
            return f"{name} waiting", "It will not be sent until the request itself is confirmed."
        case State.READY:
            return f"{name} not sent yet", ""
        case State.DISPATCHED:
            return f"{name} sent, waiting for the reply", ""
        case State.OUTCOME_UNKNOWN:
            checking = doubt if action == Action.EMAIL else "We are checking."
            return f"{name} sent, not confirmed", f"{checking} Do not send it again."
        case State.NEEDS_REVIEW if step.may_have_landed:
            return f"{name} with the duty reviewer", f"{doubt} Do not send it again."
        case State.NEEDS_REVIEW:
            return f"{name} with the duty reviewer", f"Not sent. {Reason(step.held_reason).sentence}"
        case State.CONFIRMED if step.confirmed_by == ConfirmedBy.REVIEWER:
            return f"{name} confirmed", _ON_WORD
        case State.CONFIRMED:
            return _STEP_DONE[action].format(step.request_id), ""
        case State.REJECTED:
            who = "mail server" if action == Action.EMAIL else "service"
            return f"{name} refused", f"The {who} said: {step.refusal}" * bool(step.refusal)
        case State.CANCELLED:
            handed_back = action == Action.AMEND and step.failed_check == Reason.NOTHING_CREATED
            return f"{name} cancelled, never sent", why + " The correction is handed back as a draft." * handed_back
        case State.CLOSED:
            return f"{name} closed by a reviewer", _CLOSED[ClosedAs(step.closed_as)]


_CONTRADICTED = {State.REJECTED: "refused", State.CANCELLED: "cancelled", State.CLOSED: "closed by a reviewer"}
_ON_WORD = "Confirmed by a reviewer, without a receipt."
_WITHDRAWN_ON_WORD = "A reviewer confirmed a withdrawal without a receipt."
_NOT_UNDONE = "Work that was done before then is not undone."
_STEP_DONE = {
    Action.AMEND: "Correction received for {}",
    Action.ATTACH: "Photo attached to {}",
    Action.WITHDRAW: "Withdrawal of {} confirmed by the service",
    Action.EMAIL: "E-mail accepted by the mail server",
}
_CLOSED = {
    ClosedAs.PROVEN_ABSENT: "It was found not created, and that is proven.",
    ClosedAs.NOT_CREATED: "It was found not created. That is the reviewer's finding, not proof.",
    ClosedAs.UNKNOWABLE: "The outcome is accepted as unknowable. It may have been received.",
}


def _news(operation: Described) -> str:
    if operation.state == State.NEEDS_REVIEW:
        return ""
    news = []
    standing = [one for one in operation.receipt_ids if one not in operation.withdrawn_ids]
    numbers = " and ".join(standing or operation.receipt_ids)
    # This outlasts the hold: acknowledging a receipt does not make "nothing was created" true again.
    if operation.withdrawn_at and operation.state != State.CONFIRMED:
        news.append(f"The service had this request after all, as {numbers}, and it has been withdrawn.")
        if operation.withdrawn_on_word:
            news.append(_WITHDRAWN_ON_WORD)
    elif operation.receipt_arrived and operation.state != State.CONFIRMED and operation.action != Action.CREATE:
        news.append("A receipt shows that this arrived after all. Do not send it again.")
    elif operation.receipt_arrived and operation.state != State.CONFIRMED:
        news.append(f"The service has this request after all{f', as {numbers}' * bool(numbers)}. {DO_NOT_REPEAT}")
    elif operation.held_reason:
        news.append(Reason(operation.held_reason).sentence)
    elif _is_contradicted(operation):
        news.append(f"The service may have this request after all. {DO_NOT_REPEAT}")
    if operation.held_reason:
        news.append("The duty reviewer is looking into it.")
    return " ".join(news)
