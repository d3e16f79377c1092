"""People and workers at the same moment, each on a connection of their own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection

from recovery.authority.models import Role
from recovery.errors import Refusal
from recovery.models import Operation
from tests.support import acts

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(*deeds):
    """Each one's result, or its refusal."""
    start = threading.Barrier(len(deeds))

    def attempt(deed):
        try:
            start.wait(60)
            return deed()
        except Refusal as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(deeds)) as pool:
        return list(pool.map(attempt, deeds))


def test_a_correction_that_races_the_first_send_leaves_one_request_with_the_new_words(desk):
    for number in range(5):
        request = desk.submit()
        at_once(desk.work, partial(acts.correct, desk, request, description="Fallen."))
        desk.run()
        stored = desk.sandbox.requests()
        assert len(stored) == number + 1
        assert [stored[-1], *stored[-1].amendments][-1].payload["description"] == "Fallen."


@pytest.mark.parametrize("stage", ["submit", "settled"])
def test_one_key_at_once_makes_one_correction(desk, stage):
    results = at_once(*[partial(acts.correct, desk, getattr(desk, stage)(), key="one")] * 4)
    assert set(results) == {Operation.objects.latest("created_at")}
    assert Operation.objects.count() == 2


def test_two_approvals_at_once_make_one_withdrawal(desk):
    request = desk.settled()
    proposal, third = acts.propose(desk, request), desk.person("reviewer3", Role.REVIEWER)
    results = at_once(*(partial(acts.approve, desk, proposal, person) for person in (desk.reviewer2, third)))
    desk.run()
    assert (len(set(results)), len(acts.at_provider(desk, request).withdrawals)) == (1, 1)
