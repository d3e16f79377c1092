import pytest

from recovery.models import Operation


@pytest.fixture(autouse=True)
def _every_history_is_whole(desk):
    """After each test: an operation's events alone lead to its state, and unsettled work is in somebody's hands."""
    yield
    for operation in Operation.objects.prefetch_related("events"):
        events = list(operation.events.all())
        assert [event.revision for event in events] == list(range(1, operation.revision + 1))
        assert [event.from_state for event in events[1:]] == [event.to_state for event in events[:-1]]
        assert events[-1].to_state == operation.state
        assert not operation.is_unsettled or operation.next_action_at or operation.review_due_at
