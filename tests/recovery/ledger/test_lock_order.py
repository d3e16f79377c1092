"""Whoever waits for a token's quota must not hold the provider, or two such deeds could wait for each other."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from intake.drafts import submission
from intake.steps import corrections
from recovery import ledger
from recovery.authority import tokens
from recovery.authority.models import Role
from recovery.database import connect_directly
from recovery.models import Operation
from tests.support.stack import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def submit(desk, access):
    report = desk.report()
    return lambda: submission.submit_with_key(access=access, key="one", report=report)


def correct(desk, access):
    request, changes = desk.submit(), corrections.Changes(description="It has fallen.")
    return lambda: corrections.correct_with_key(access=access, operation=request, key="one", changes=changes)


def resubmit(desk, access):
    case = desk.decide(desk.case(stored=False), "not_created")
    return lambda: ledger.resolve(access=access, operation=case, revision=case.revision, decision="resubmit", note="x")


@pytest.mark.parametrize("prepare", [submit, correct, resubmit])
def test_the_token_is_locked_before_the_provider(desk, prepare):
    access = tokens.authenticate(desk.token(desk.person("both", Role.STAFF, Role.REVIEWER), hourly_quota=10))
    deed = prepare(desk, access)

    def do():
        try:
            deed()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool, connect_directly() as other:
        other.execute("SELECT FROM authority_token FOR UPDATE")
        done = pool.submit(do)
        waiting = "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        eventually(lambda: done.done() or other.execute(waiting).rowcount)
        assert not done.done(), done.result()
        other.execute("SELECT FROM recovery_provider FOR NO KEY UPDATE NOWAIT")
    done.result()
    assert Operation.objects.filter(token_id=access.token.pk).count() == 1
