"""Redis, the database or a provider is away, or slow."""

from contextlib import contextmanager

import pytest
from django.db import connection

from portal.local.system import HOST, free_port
from recovery.models import Operation
from sandbox import client
from tests.support.desk import FULL_CONTRACT, fresh
from tests.support.site import LiveDesk
from tests.support.stack import eventually


@contextmanager
def down(valkey):
    valkey.stop()
    try:
        yield
    finally:
        valkey.start()


@contextmanager
def frozen(valkey):
    valkey.freeze()
    try:
        yield
    finally:
        valkey.thaw()


def draft_and_submit(desk):
    post = desk.poster()
    draft = post("/drafts", desk.report().values()).json()
    assert desk.api("GET", f"/drafts/{draft['id']}").json()["description"] == draft["description"]
    reply = post(f"/drafts/{draft['id']}/submit", {"revision": draft["revision"]})
    assert (reply.status_code, reply.json()["message"], reply.json()["dispatched"]) == (202, "Not sent yet", False)
    return Operation.objects.get(pk=reply.json()["id"])


@pytest.mark.parametrize("outage", [down, frozen])
def test_without_redis_a_request_is_accepted_and_sent_later(site, desk, outage):
    assert site.url
    complaints = site.scheduler.log.count("Could not wake")
    with outage(site.stack.valkey):
        operation = draft_and_submit(desk)
        eventually(lambda: site.scheduler.log.count("Could not wake") > complaints)
        assert (desk.words(operation), desk.sandbox.count()) == ("Not sent yet", 0)
    desk.assert_received_once(operation)
    assert site.worker.alive


def test_the_sweep_finds_due_work_after_redis_is_emptied(site, desk):
    site.worker.kill()
    site.scheduler.kill()
    operation = desk.submit()
    eventually(site.stack.wake_ups)
    site.stack.empty_redis()
    site.worker = site.another_worker()
    assert (desk.words(operation), desk.sandbox.count()) == ("Not sent yet", 0)
    site.mend()
    desk.assert_received_once(operation)


def test_a_receipt_is_recorded_though_the_workers_connections_were_cut_during_the_call(site, desk):
    site.worker.kill()
    site.worker = site.another_worker(PGAPPNAME=desk.provider_name)
    desk.use_contract(FULL_CONTRACT, call_timeout=30)
    desk.sandbox.script("slowly", "slow_reply", delay=2)
    operation = desk.submit(description="The lamp is out. Answer slowly.")
    eventually(lambda: desk.stored(operation))
    with connection.cursor() as cursor:
        cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = %s"
        assert cursor.execute(cut, [desk.provider_name]).fetchall()
    desk.assert_received_once(operation)
    assert desk.attempts(operation) == [("send", "receipt")]


def test_while_the_provider_is_down_a_request_waits_and_spends_nothing(desk, tmp_path):
    port = free_port()
    desk.use_terms(desk.provider.terms.model_copy(update={"url": f"http://{HOST}:{port}"}))
    operation = draft_and_submit(desk)
    eventually(lambda: ("send", "unreachable") in desk.attempts(operation) and desk.words(operation) == "Not sent yet")
    assert fresh(operation).recovery_ends_at is None
    with client.running(tmp_path / "store.sqlite3", port=port) as desk.sandbox:
        desk.assert_received_once(operation)
        assert desk.calls(operation) == ["write"]


def test_a_slow_provider_does_not_hold_up_anothers_work(site, desk):
    stuck = 20  # more calls than the worker has threads
    desk.use_contract(FULL_CONTRACT, call_timeout=300, max_in_flight=stuck)
    desk.sandbox.script("no reply", *["hang_after"] * stuck)
    slow = [desk.submit(description="The lamp is out, and there is no reply.") for _ in range(stuck)]
    eventually(lambda: desk.sandbox.count() == stuck)

    neighbour = LiveDesk(site, desk.sandbox, desk.time)
    neighbour.assert_received_once(neighbour.submit())
    assert {desk.words(operation) for operation in slow} == {"Sent, waiting for the reply"}
    site.worker.kill()  # its calls would last five minutes
