"""A worker's loop, run in this process, where no other worker can take its work."""

import os
import threading
import time

import pytest
from django.db import connection

from recovery import ledger, providers, queries
from recovery.worker import loop
from tests.support.desk import FULL_CONTRACT, fresh

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_claim_that_fails_costs_no_receipt(desk, monkeypatch):
    operation, perform = desk.submit(), providers.perform

    def perform_and_break_claims(call):
        monkeypatch.setattr(queries, "due", lambda *_: 1 / 0)
        return perform(call)

    monkeypatch.setattr(providers, "perform", perform_and_break_claims)
    loop.drain(desk.provider_id)
    assert [fresh(operation).request_id] == [request.request_id for request in desk.stored(operation)]


def test_wake_ups_cost_no_claim_while_the_cap_is_full(desk, monkeypatch):
    desk.use_contract(FULL_CONTRACT, max_in_flight=1)
    operations, perform, claim, claims = [desk.submit(), desk.submit()], providers.perform, ledger.claim, []

    def wake_and_perform(call):
        loop.drain(desk.provider_id)
        time.sleep(0.1)
        return perform(call)

    monkeypatch.setattr(providers, "perform", wake_and_perform)
    monkeypatch.setattr(ledger, "claim", lambda provider_id: claims.append(provider_id) or claim(provider_id))
    loop.drain(desk.provider_id)
    assert ([fresh(one).state for one in operations], len(claims)) == (["confirmed"] * 2, 1)


def test_a_slow_call_does_not_keep_a_worker_from_the_room_that_another_leaves(desk, monkeypatch):
    desk.use_contract(FULL_CONTRACT, max_in_flight=2)
    desk.submit()
    [anothers] = desk.claim()
    slow, last, perform, started, waits = desk.submit(), desk.submit(), providers.perform, threading.Event(), []

    def perform_slowly(call):
        if call.operation_id == slow.id:
            ledger.record(desk.provider_id, [(anothers, perform(anothers))])
            connection.close()
            loop.drain(desk.provider_id)
            waits.append(started.wait(10))
        started.set()
        return perform(call)

    monkeypatch.setattr(providers, "perform", perform_slowly)
    loop.drain(desk.provider_id)
    assert (waits, fresh(last).state) == ([True], "confirmed")


def test_a_call_that_raises_is_logged_and_gives_its_place_back(desk, monkeypatch, caplog):
    desk.use_contract(FULL_CONTRACT, max_in_flight=1)
    operations, perform = [desk.submit() for _ in range(3)], providers.perform
    monkeypatch.setattr(providers, "perform", lambda call: perform(call) and 1 / 0)
    loop.drain(desk.provider_id)
    assert [(fresh(one).state, len(desk.stored(one))) for one in operations] == [("outcome_unknown", 1)] * 3
    assert caplog.text.count("ZeroDivisionError") == 3


def test_a_token_that_is_not_text_leaves_every_request_unsent(desk, monkeypatch):
    monkeypatch.setitem(os.environb, b"SANDBOX_WRITE_TOKEN", b"abc\xff")
    operations = [desk.submit() for _ in range(10)]
    loop.drain(desk.provider_id)
    assert {fresh(one).status.message for one in operations} == {"Not sent yet"}
    assert [one.attempts.get().reason for one in operations] == ["no_credential"] * 10
    assert desk.sandbox.calls() == []
