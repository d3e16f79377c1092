"""The provider's reply is lost, and its lookups help or do not."""

from tests.support.desk import FULL_CONTRACT, fresh, marker
from tests.support.site import CHECKING
from tests.support.stack import eventually

NO_KEYS = {"verified": "Tests", "lookup": True, "absence_proven_after": 0, "clock_skew": 0}


def test_a_stored_request_with_a_lost_reply(site, desk):
    with site.first_send(desk, "drop_after") as operation:
        assert (operation.state, len(desk.stored(operation))) == ("outcome_unknown", 1)
        desk.assert_staff_read(operation, CHECKING)
    desk.assert_received_once(operation)
    assert desk.calls(operation) == ["write", "lookup"]


def test_an_expired_replay_window(desk):
    desk.sandbox.configure(key_lifetime=0.1)  # so a replay would make a second request
    desk.use_contract(FULL_CONTRACT | {"replay_window": 8})
    operation = desk.submit("drop_after", lookup="empty")
    desk.assert_held(operation, "replay_window_passed", stored=1)
    assert desk.calls(operation) == ["write", "lookup"]


def test_an_unavailable_lookup(desk):
    desk.sandbox.configure(forget_keys=True)
    desk.use_contract(NO_KEYS, recovery_window=16)
    operation = desk.submit("drop_after", lookup="refuse")
    desk.assert_held(operation, "absence_unproven", stored=1)
    send, lookup = operation.attempts.all()
    assert lookup.claimed_at > send.lease_ends_at  # late enough that an empty answer would have been proof
    assert desk.calls(operation) == ["write", "lookup"]


def test_an_empty_lookup_while_the_write_is_delayed(desk):
    desk.sandbox.configure(forget_keys=True)
    desk.use_contract(NO_KEYS, call_timeout=5, recovery_window=20, lookups=2)
    desk.sandbox.script("held up", "delay_write", delay=5)
    operation = desk.submit(description="The lamp is out, and the write is held up.")
    eventually(lambda: operation.attempts.filter(kind="lookup").exclude(outcome="").exists())
    assert desk.words(operation) == CHECKING
    desk.assert_received_once(operation)
    assert desk.attempts(operation) == [("send", "connection_lost"), ("lookup", "not_found"), ("lookup", "receipt")]


def test_a_stored_error_repeated_for_the_key(desk):
    operation = desk.submit("stored_error", lookup="refuse")
    desk.assert_held(operation, "budget_spent", stored=1)
    assert [write.status for write in desk.sandbox.calls(operation.reference, kind="write")] == [500, 500]

    desk.sandbox.set_lookup(marker(operation), "ok")
    assert desk.api("POST", f"/cases/{operation.id}/lookup", user=desk.reviewer).status_code == 202
    eventually(lambda: fresh(operation).receipt_arrived)
    desk.decide(operation, "confirm")
    desk.assert_received_once(operation)


def test_a_late_receipt_after_escalation(site, desk):
    desk.sandbox.configure(webhook_url=f"{site.url}/hooks/providers/{desk.provider_name}/receipts")
    operation = desk.submit("drop_after", "drop_after", lookup="refuse")
    desk.assert_held(operation, "budget_spent", stored=1)

    assert desk.sandbox.push_receipt(desk.stored(operation)[0].request_id) == 204
    arrived = "With the duty reviewer. A receipt has arrived, for the reviewer to confirm. Do not report it again."
    desk.assert_held(operation, "budget_spent", stored=1, words=arrived)
    desk.decide(operation, "confirm")
    desk.assert_received_once(operation)
    assert desk.calls(operation) == ["write", "lookup", "write"]
