"""A restored ledger may have forgotten sending a step, as well as its request."""

import io

import pytest
from django.core.management import call_command
from django.db import transaction

from tests.support import acts
from tests.support.desk import fresh


def restore():
    for action in ("raise", "lift"):
        call_command("fence", action, stdout=io.StringIO())


@pytest.mark.parametrize("backed_up", ["before the submission", "after it"])
def test_an_email_that_a_restore_forgot_is_not_sent_again(desk, mailbox, backed_up):
    draft = acts.draft_with(desk, email="caller@example.org")
    if backed_up == "after it":
        acts.submit(desk, draft)
    with transaction.atomic():
        acts.submit(desk, draft)
        desk.run()
        transaction.set_rollback(True)
    restore()
    request = acts.submit(desk, draft)
    desk.run()
    if fresh(request).state == "needs_review":
        desk.decide(request, "confirm")
        desk.run()
    [step] = request.steps.all()
    assert (fresh(request).state, desk.sandbox.count(), len(mailbox.messages)) == ("confirmed", 1, 1)
    assert (step.held_reason, step.may_have_landed) == ("restored", True)
