"""An operation's rows as short lines, so that one comparison checks all that the ledger wrote."""

import pytest

from tests.support.desk import fresh


def history(operation, after=0):
    """Each event: its reason, the new state, whether it held, its attempt's number, its actor and its note."""
    lines = []
    for event in operation.events.filter(revision__gt=after).select_related("actor", "attempt"):
        parts = [event.reason, f"> {event.to_state}" * (event.to_state != event.from_state), "held" * event.held]
        parts += [event.attempt and f"#{event.attempt.number}", event.actor and f"by {event.actor.username[5:]}"]
        lines.append(" ".join(filter(None, parts)) + f": {event.note}" * bool(event.note))
    return lines


def since(operation):
    """The events after this copy of it was read."""
    return history(operation, operation.revision)


def evidence(operation):
    rows = operation.evidence.values_list("source", "outcome", "reason", "request_id", "attempt__number")
    return [" ".join(str(part) for part in row if part) for row in rows]


def attempts(operation):
    return [" ".join(map(str, row)) for row in operation.attempts.values_list("number", "kind", "state", "reason")]


def stands(operation, **expected):
    """Asserts these of its fields as they are stored now, and returns it."""
    operation = fresh(operation)
    assert {name: getattr(operation, name) for name in expected} == expected
    return operation


def refuses(error, words, call, /, *args, **options):
    with pytest.raises(error, match=words) as raised:
        call(*args, **options)
    return raised.value
