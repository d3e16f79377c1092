"""Each release's database migrates, reads whole, and carries on recovering."""

import gzip
import json
from collections import Counter
from datetime import datetime

import httpx
import pytest
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connection

from recovery.ledger import fence_status
from recovery.models import Listing, Operation, Provider
from recovery.rules.states import State
from tests.support import releases
from tests.support.desk import Desk
from tests.support.restores import fence

pytestmark = pytest.mark.slow

RELEASES = sorted(releases.RELEASES.glob("*"))


class OldDesk(Desk):
    """Takes a worker's steps on rows that are there already."""

    def __init__(self, sandbox, time):
        self.sandbox, self.time, self.provider_id = sandbox, time, Provider.objects.exclude(operations=None).get().pk


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def record(request, db, sandbox, time):
    """Puts the release's tables in place of the test's, inside the test's transaction, and migrates them."""
    record = json.loads((request.param / "record.json").read_text())
    sql = gzip.decompress((request.param / "database.sql.gz").read_bytes()).decode()
    with connection.cursor() as cursor:
        cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        cursor.execute(sql.replace(record["provider_url"], sandbox.url))
        cursor.execute("RESET ALL; SET TIME ZONE 'UTC'; SET CONSTRAINTS ALL IMMEDIATE")
        call_command("migrate", verbosity=0)
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")
    fence_status.settle_here()  # it is an upgrade in place, not a restore
    time.advance_to(datetime.fromisoformat(record["now"]))
    yield record
    ContentType.objects.clear_cache()


def test_there_is_a_release_to_upgrade_from():
    assert RELEASES


def test_it_reads_whole_and_carries_on(record, sandbox, time, client):
    assert {old["state"] for old in record["operations"].values()} == set(State)
    assert releases.operations() == record["operations"]
    counts = releases.row_counts() | {"intake.Place": Listing.objects.exclude(address="").count()}
    assert Listing.objects.count() == Operation.objects.filter(action="create").count()
    assert [label for label, count in record["row_counts"].items() if counts.get(label, 0) < count] == []
    client.force_login(User.objects.get(username="demo-reviewer"))
    for operation_id, operation in record["operations"].items():
        assert operation["reference"] in client.get(f"/review/cases/{operation_id}/").text
    client.force_login(User.objects.get(username="demo-staff"))
    for request in Operation.objects.filter(action="create"):
        assert request.status.headline in client.get(f"/requests/{request.pk}/").text

    desk, retry = OldDesk(sandbox, time), record["retry"]
    assert (
        desk.api("POST", "/requests", retry["body"], key=retry["key"], token=retry["token"]).json()["id"] == retry["id"]
    )

    in_hand = stock(sandbox, record)
    desk.run()

    stored = Counter(
        (one.operation_id, one.payload_sha256) for one in sandbox.requests() if one.operation_id in in_hand
    )
    assert stored == {(pk, old["payload_sha256"]): 1 for pk, old in in_hand.items()}
    assert set(Operation.objects.filter(pk__in=in_hand).values_list("state", flat=True)) == {"confirmed"}
    # The sandbox keeps keys, so its store alone would not show a second write.
    assert writes(sandbox, in_hand) == dict.fromkeys(in_hand, 1)
    for operation_id, old in in_hand.items():
        if old["state"] != "ready":
            assert releases.operations()[operation_id]["attempts"][len(old["attempts"])][0] == "lookup"


def test_a_stop_that_outlasts_the_recovery_window_leaves_cases(record, sandbox, time):
    in_hand = stock(sandbox, record)
    time.advance(600)
    OldDesk(sandbox, time).run()

    for operation in Operation.objects.filter(pk__in=in_hand):
        was_waiting = in_hand[str(operation.pk)]["state"] == "ready"
        expected = ("confirmed", "") if was_waiting else ("needs_review", "window_closed")
        assert (operation.state, operation.held_reason) == expected
    assert writes(sandbox, in_hand) == {
        pk: int(old["state"] == "ready" or pk in record["at_provider"]) for pk, old in in_hand.items()
    }


def test_as_a_backup_it_sends_nothing_even_after_the_lift(record, sandbox, time):
    in_hand = stock(sandbox, record)
    before = writes(sandbox, in_hand)
    fence("raise")
    fence("lift")
    OldDesk(sandbox, time).run()

    assert writes(sandbox, in_hand) == before
    held = Operation.objects.filter(pk__in=in_hand)
    assert set(held.values_list("state", "held_reason", "may_have_landed")) == {("needs_review", "restored", True)}


def stock(sandbox, record):
    """Puts the provider where the release left it. Returns the operations that a worker still had in hand."""
    for _ in record["operations"]:
        sandbox.plant()  # uses up the request numbers that the old ledger knows
    in_hand = {
        pk: old
        for pk, old in record["operations"].items()
        if old["state"] in ("ready", "dispatched", "outcome_unknown")
    }
    for operation_id in in_hand.keys() & set(record["at_provider"]):
        deliver(sandbox, operation_id, in_hand[operation_id]["body"])
    return in_hand


def writes(sandbox, operations):
    """How many writes of each reached the sandbox, the one from `deliver` included."""
    return {pk: len(sandbox.calls(old["reference"], kind="write")) for pk, old in operations.items()}


def deliver(sandbox, operation_id, body):
    """Gives today's sandbox what the provider had stored when the database was written."""
    headers = {
        "Authorization": f"Bearer {sandbox.env['SANDBOX_WRITE_TOKEN']}",
        "Idempotency-Key": f'"{operation_id}"',
        "Deliver-By": releases.WRITTEN_AT.isoformat(),
        "Content-Type": "application/json",
    }
    httpx.post(f"{sandbox.url}/requests", content=body.encode(), headers=headers, trust_env=False).raise_for_status()
