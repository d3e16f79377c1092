"""What staff and the API are told in each state, word for word. A wrong sentence is a broken promise."""

from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from recovery.rules import wording
from tests.recovery.rules.examples import at

GUARDS = ["wording", "states"]
NO_REPEAT, LOOKING = "Do not report it again.", "The duty reviewer is looking into it."
WISH = "It will not be sent again, as someone asked to cancel it."
ON_WORD = "Confirmed by a reviewer, without a receipt."
SENT, UNWANTED = {"may_have_landed": True}, {"may_have_landed": True, "cancel_requested": True}
RECEIPT = SENT | {"receipt_arrived": True, "receipt_ids": ["SR-1"]}
DONE = RECEIPT | {"request_id": "SR-1", "confirmed_by": "receipt"}
WITHDRAWN = {"withdrawn_ids": ["SR-1"], "withdrawn_at": at(0)}
PROVEN = "It was found not created, and that is proven."

REQUESTS = [
    ("ready", {"cancel_requested": True}, "not_sent", "Not sent yet"),
    ("dispatched", SENT, "maybe", "Sent, waiting for the reply"),
    ("dispatched", UNWANTED, "maybe", f"Sent, waiting for the reply. {WISH}"),
    ("outcome_unknown", SENT, "maybe", f"Sent, not confirmed. We are checking. {NO_REPEAT}"),
    (
        "outcome_unknown",
        UNWANTED | {"provider_token": "T"},
        "received",
        f"The service has it. A request number is to come. {NO_REPEAT} {WISH} A reviewer can take it up once it has"
        " its number.",
    ),
    ("needs_review", {"held_reason": "fault"}, "not_sent", "With the duty reviewer. Not sent."),
    ("needs_review", SENT, "maybe", f"With the duty reviewer. May have been received. {NO_REPEAT}"),
    (
        "needs_review",
        RECEIPT,
        "received",
        f"With the duty reviewer. May have been received. {NO_REPEAT} A receipt has arrived, for the reviewer to"
        " confirm.",
    ),
    ("confirmed", DONE | UNWANTED, "received", "Received as SR-1"),
    ("confirmed", {"request_id": "SR-2", "confirmed_by": "reviewer"}, "received", f"Received as SR-2. {ON_WORD}"),
    ("confirmed", DONE | {"photos": 1}, "received", "Received as SR-1; 1 of 1 photo not confirmed"),
    (
        "confirmed",
        DONE | {"photos": 2, "photos_confirmed": 1},
        "received",
        "Received as SR-1; 1 of 2 photos not confirmed",
    ),
    (
        "confirmed",
        DONE | {"receipt_ids": ["SR-1", "SR-2"], "withdrawn_ids": ["SR-1"]},
        "received",
        "Received as SR-2. The duplicate SR-1 was withdrawn.",
    ),
    (
        "confirmed",
        DONE | WITHDRAWN,
        "received",
        "Withdrawn at the service, as SR-1. Work that was done before then is not undone.",
    ),
    (
        "confirmed",
        DONE | {"held_reason": "second_request"},
        "received",
        f"The service has more than one request number for this. {LOOKING} Received as SR-1.",
    ),
    ("rejected", {}, "not_created", "Refused, nothing was created"),
    ("rejected", {"refusal": "No."}, "not_created", "Refused, nothing was created. The service said: No."),
    (
        "rejected",
        {"conflict_arrived": True},
        "maybe",
        f"The service may have this request after all. {NO_REPEAT} Earlier recorded as refused.",
    ),
    ("cancelled", {"phoned_at": at(0)}, "not_sent", "Cancelled, never sent. Reported by phone instead."),
    (
        "cancelled",
        {"failed_check": "replaced"},
        "not_sent",
        "Cancelled, never sent. A correction took its place before it was sent.",
    ),
    (
        "cancelled",
        RECEIPT,
        "received",
        f"The service has this request after all, as SR-1. {NO_REPEAT} Earlier recorded as cancelled.",
    ),
    (
        "cancelled",
        RECEIPT | WITHDRAWN,
        "received",
        "The service had this request after all, as SR-1, and it has been withdrawn. Earlier recorded as cancelled.",
    ),
    (
        "cancelled",
        RECEIPT | {"receipt_ids": ["SR-1", "SR-2"], "withdrawn_ids": ["SR-1"]},
        "received",
        f"The service has this request after all, as SR-2. {NO_REPEAT} Earlier recorded as cancelled.",
    ),
    ("closed", SENT | {"closed_as": "proven_absent"}, "not_created", f"Closed by a reviewer. {PROVEN}"),
    (
        "closed",
        SENT | {"closed_as": "not_created"},
        "maybe",
        "Closed by a reviewer. It was found not created. That is the reviewer's finding, not proof.",
    ),
    (
        "closed",
        SENT | {"closed_as": "unknowable", "conflict_arrived": True},
        "maybe",
        "Closed by a reviewer. The outcome is accepted as unknowable. It may have been received.",
    ),
]
STEPS = [
    ("attach", "ready", {"waiting": True}, "Photo waiting. It will not be sent until the request itself is confirmed."),
    ("withdraw", "ready", {"target": "SR-1"}, "Withdrawal of SR-1 not sent yet"),
    ("amend", "dispatched", SENT, "Correction sent, waiting for the reply"),
    ("amend", "outcome_unknown", SENT, "Correction sent, not confirmed. We are checking. Do not send it again."),
    (
        "email",
        "outcome_unknown",
        SENT,
        "E-mail sent, not confirmed. It may or may not have gone to the caller. Do not send it again.",
    ),
    ("attach", "needs_review", SENT, "Photo with the duty reviewer. May have been received. Do not send it again."),
    (
        "attach",
        "needs_review",
        {"held_reason": "approval_expired"},
        "Photo with the duty reviewer. Not sent. The approval ran out.",
    ),
    ("attach", "confirmed", DONE, "Photo attached to SR-1"),
    ("attach", "confirmed", {"confirmed_by": "reviewer"}, f"Photo confirmed. {ON_WORD}"),
    ("email", "rejected", {"refusal": "No."}, "E-mail refused. The mail server said: No."),
    ("amend", "rejected", {"refusal": "No."}, "Correction refused. The service said: No."),
    ("amend", "rejected", {}, "Correction refused"),
    ("amend", "cancelled", {}, "Correction cancelled, never sent"),
    (
        "amend",
        "cancelled",
        {"failed_check": "nothing_created"},
        "Correction cancelled, never sent. The request itself was not created. The correction is handed back as a"
        " draft.",
    ),
    (
        "attach",
        "cancelled",
        RECEIPT,
        "A receipt shows that this arrived after all. Do not send it again. Earlier recorded as cancelled.",
    ),
    ("attach", "closed", {"closed_as": "proven_absent"}, f"Photo closed by a reviewer. {PROVEN}"),
]


def described(state, action="create", **fields):
    blank = dict.fromkeys(wording.Described.__annotations__, "")
    blank |= {"photos": 0, "photos_confirmed": 0, "withdrawn_on_word": False}
    empty = {"receipt_ids": [], "withdrawn_ids": [], "review_due_at": None, "recovery_ends_at": None}
    return SimpleNamespace(**blank | empty | {"state": state, "action": action} | fields)


@pytest.mark.parametrize(("state", "fields", "dispatch", "message"), REQUESTS, ids=[row[0] for row in REQUESTS])
def test_a_requests_words(state, fields, dispatch, message):
    status = wording.status(described(state, **fields))
    assert (status.dispatch, status.message) == (dispatch, message)


@pytest.mark.parametrize(("action", "state", "fields", "message"), STEPS, ids=[row[1] for row in STEPS])
def test_a_steps_words(action, state, fields, message):
    assert wording.status(described(state, action, **fields)).message == message


def test_a_request_without_a_number_is_promised_none():
    assert wording.status(described("confirmed")).message.startswith("Received. The service took it without giving")


@pytest.mark.parametrize(("review_due_at", "expected"), [(None, "10:05"), (at(3601), "11:01")])
def test_the_time_of_news_is_local_and_rounded_up(review_due_at, expected):
    operation = described("dispatched", **UNWANTED, recovery_ends_at=at(300), review_due_at=review_due_at)
    assert wording.status(operation, ZoneInfo("Europe/Paris")).detail == f"{WISH} Expect news by {expected} on 2 March."


@pytest.mark.parametrize(
    ("state", "fields"),
    [
        ("confirmed", DONE | WITHDRAWN),
        ("confirmed", DONE | {"receipt_ids": ["SR-1", "SR-2"], "withdrawn_ids": ["SR-2"]}),
        ("cancelled", RECEIPT | WITHDRAWN),
    ],
)
def test_a_withdrawal_on_a_reviewers_word_says_so(state, fields):
    message = wording.status(described(state, **fields, withdrawn_on_word=True)).message
    assert "A reviewer confirmed a withdrawal without a receipt." in message
    assert "at the service" not in message
