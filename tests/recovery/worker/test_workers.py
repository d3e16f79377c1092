"""Workers race, die, stall and restart."""

from concurrent.futures import ThreadPoolExecutor

from recovery.ledger import wakeups
from recovery.models import Operation
from tests.support import stops
from tests.support.desk import FULL_CONTRACT, fresh, reaches
from tests.support.stack import eventually

WAITING = "Sent, waiting for the reply"
LEASE_EXPIRED = ("send", "lease_expired")


def test_two_simultaneous_deliveries(site, desk):
    """Callers repeat each request at once, and two workers are woken for it again and again."""
    site.another_worker()
    desk.sandbox.configure(forget_keys=True, latency=0.3)  # so only Streetdesk stands in the way of a duplicate
    desk.use_contract(FULL_CONTRACT, call_timeout=20)
    post = desk.poster()
    with ThreadPoolExecutor(4) as callers:
        for number in range(6):
            report = desk.report().values()
            replies = [callers.submit(post, "/requests", report, key=f"call {number}") for _ in range(4)]
            assert {reply.result().status_code for reply in replies} == {202}
            assert len({reply.result().json()["id"] for reply in replies}) == 1
            for _ in range(10):
                wakeups.publish("recovery.drain", desk.provider_id)
    for operation in desk.organization.operations.all():
        desk.assert_received_once(operation)
        assert desk.calls(operation) == ["write"]
    assert desk.sandbox.count() == 6


def test_two_clerks_who_report_one_problem_at_once_make_one_request(desk):
    report, post = desk.report().values(), desk.poster()
    with ThreadPoolExecutor(6) as callers:
        replies = list(callers.map(lambda _: post("/requests", report), range(6)))
    assert sorted(reply.status_code for reply in replies) == [202, 409, 409, 409, 409, 409]
    desk.assert_received_once(desk.organization.operations.get())


def test_a_worker_killed_after_the_claim(site, desk):
    site.keep_a_spare()
    operation = desk.submit(description=stops.AFTER_CLAIM)
    site.stopped_worker().kill()
    assert (desk.calls(operation), desk.words(operation)) == ([], WAITING)
    site.mend()
    desk.assert_received_once(operation)
    assert desk.attempts(operation) == [LEASE_EXPIRED, ("lookup", "not_found"), ("replay", "receipt")]


def test_a_worker_killed_after_the_send(site, desk):
    site.keep_a_spare()
    desk.use_contract(FULL_CONTRACT, call_timeout=8)  # so that the kill comes while the call is still open
    operation = desk.submit("hang_after")
    eventually(lambda: desk.stored(operation))
    site.worker.kill()
    assert desk.words(operation) == WAITING
    site.mend()
    desk.assert_received_once(operation)
    assert desk.attempts(operation) == [LEASE_EXPIRED, ("lookup", "receipt")]


def test_a_worker_killed_before_the_receipt_is_saved(site, desk):
    site.keep_a_spare()
    operation = desk.submit(description=stops.BEFORE_COMMIT)
    site.stopped_worker().kill()
    assert (len(desk.stored(operation)), operation.evidence.count(), desk.words(operation)) == (1, 0, WAITING)
    site.mend()
    desk.assert_received_once(operation)
    assert desk.attempts(operation) == [LEASE_EXPIRED, ("lookup", "receipt")]


def test_a_worker_frozen_inside_a_transaction_keeps_no_lock(site, desk):
    site.keep_a_spare()
    operation = desk.submit(description=stops.BEFORE_COMMIT)
    frozen = site.stopped_worker()
    site.mend()
    desk.assert_received_once(operation)
    assert frozen.alive


def test_a_stale_workers_late_reply(site, desk):
    """Its refusal comes when a replay has made the request, and must not turn that into "nothing was created"."""
    site.keep_a_spare()
    desk.sandbox.script(stops.AFTER_REPLY, "invalid")
    operation = desk.submit(description=stops.AFTER_REPLY)
    stale = site.stopped_worker()
    site.mend()
    desk.assert_received_once(operation)

    stale.thaw()
    late = eventually(lambda: operation.evidence.filter(source="late_reply").first())
    assert (late.outcome, late.attempt.kind) == ("refused", "send")
    desk.assert_received_once(operation)
    assert desk.attempts(operation) == [LEASE_EXPIRED, ("lookup", "not_found"), ("replay", "receipt")]


def test_a_worker_that_wakes_after_its_lease_sends_nothing(site, desk):
    site.keep_a_spare()
    desk.sandbox.configure(forget_keys=True, ignore_deliver_by=True)  # so its write would be a second request
    operation = desk.submit(description=stops.AFTER_CLAIM)
    stale = site.stopped_worker()
    site.mend()
    desk.assert_received_once(operation)

    stale.thaw()
    eventually(operation.evidence.filter(source="late_reply").exists)
    desk.assert_received_once(operation)
    assert desk.calls(operation) == ["lookup", "write"]


def test_a_budget_across_a_restart(site, desk):
    operation = desk.submit("drop_before", "hang_before", "ok")
    eventually(lambda: desk.calls(operation) == ["write", "lookup", "write"])
    before = fresh(operation)
    site.worker.kill()
    site.scheduler.kill()
    site.stack.empty_redis()
    site.mend()
    desk.assert_held(operation, "budget_spent", stored=0)
    assert desk.calls(operation) == ["write", "lookup", "write"]
    deadlines = ("recovery_ends_at", "last_safe_replay_at", "approval_ends_at")
    assert Operation.objects.filter(pk=operation.pk, **{name: getattr(before, name) for name in deadlines}).exists()


def test_on_sigterm_a_worker_records_its_calls_and_starts_no_more(site, desk):
    desk.use_contract(FULL_CONTRACT, call_timeout=30, max_in_flight=2)
    desk.sandbox.script("slowly", *["slow_reply"] * 2, delay=4)
    under_way = [desk.submit(description="The lamp is out. Answer slowly.") for _ in range(2)]
    eventually(lambda: desk.sandbox.count() == 2)
    queued = desk.submit()
    assert site.worker.terminate() == 0
    for operation in under_way:
        assert desk.attempts(operation) == [("send", "receipt")]
        desk.assert_received_once(operation)
    assert (desk.words(queued), desk.calls(queued)) == ("Not sent yet", [])
    site.mend()
    desk.assert_received_once(reaches(queued, "confirmed"))
