"""Each switch breaks a claim that test_intake.py shows to hold without it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.sandbox_callers import eventually, payload, problem


def test_forgotten_keys_make_a_duplicate(sandbox, intake):
    sandbox.configure(forget_keys=True)
    body = payload()
    assert [intake.send(body).status_code for _ in range(2)] == [201, 201]
    assert sandbox.count() == 2


def test_a_key_lasts_for_its_lifetime(sandbox, intake):
    sandbox.configure(key_lifetime=600)
    body = payload()
    assert [intake.send(body).status_code for _ in range(2)] == [201, 200]
    sandbox.configure(key_lifetime=0.1)
    eventually(lambda: intake.send(body).status_code == 201)
    assert sandbox.count() == 2


def test_a_changed_payload_can_get_the_old_receipt(sandbox, intake):
    sandbox.configure(ignore_changed_payload=True)
    body = payload()
    assert intake.send(body).json() == intake.send(body | {"asset": "L-2"}).json()


def test_non_atomic_keys_fail_only_simultaneous_deliveries(sandbox, intake):
    sandbox.configure(non_atomic_keys=True)
    body = payload()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(intake.send, [body] * 4))
    assert sandbox.count() > 1
    assert intake.send(body).status_code == 200


def test_unscoped_keys_collide_across_organizations(sandbox, intake):
    sandbox.configure(unscoped_keys=True)
    body = payload()
    intake.send(body)
    assert problem(intake.send(body | {"organization": "other"})) == (422, "key-reused")


def test_deliver_by_can_be_ignored(sandbox, intake):
    sandbox.configure(ignore_deliver_by=True)
    assert intake.send(payload(), within=-60).status_code == 201


def test_a_missing_lookup_route_is_not_the_documented_not_found(sandbox, intake):
    sandbox.configure(no_lookup_route=True)
    body = payload()
    intake.send(body)
    reply = intake.look_up(body)
    assert (reply.status_code, reply.headers["Content-Type"]) == (404, "text/html; charset=utf-8")


def test_every_lookup_can_lag(sandbox, intake):
    sandbox.configure(lookup_lag=600)
    body = payload()
    intake.send(body)
    assert problem(intake.look_up(body)) == (404, "not-found")
    sandbox.configure(lookup_lag=0.1)
    eventually(intake.listed)


@pytest.mark.parametrize(("fault", "requests"), [("error_after", 2), ("stored_error", 2), ("garble_after", 1)])
def test_a_key_can_be_forgotten_after_a_5xx_only(sandbox, intake, fault, requests):
    sandbox.configure(forget_key_after_5xx=True)
    sandbox.script("Lamp", fault)
    body = payload()
    intake.send(body)
    intake.send(body)
    assert sandbox.count() == requests


def test_the_next_reads_can_be_throttled(sandbox, intake):
    sandbox.configure(throttle_reads=2, retry_after=3)
    replies = [intake.get("/requests") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [429, 429, 200]
    assert (problem(replies[0]), replies[0].headers["Retry-After"]) == ((429, "busy"), "3")
