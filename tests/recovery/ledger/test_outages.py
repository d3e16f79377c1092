"""The cap on calls in flight and the breaker."""

from collections import Counter
from datetime import timedelta

import pytest

from recovery import queries
from recovery.models import Attempt, Operation, Outage, Provider
from recovery.worker.probes import probe_due
from tests.support.acts import pass_time
from tests.support.desk import FULL_CONTRACT, fresh, sandbox_terms
from tests.support.pages import poll, press, words
from tests.support.services import open311_terms, scripted_server

DEFAULTS = {"call_timeout": 10, "max_in_flight": 8, "pause_after": 5}


def states():
    return Counter(Operation.objects.values_list("state", flat=True))


def pause(desk, **budget):
    """Returns the operation whose lost reply paused sending."""
    desk.use_contract(FULL_CONTRACT, pause_after=1, recovery_window=36_000, **budget)
    operation = desk.submit("drop_after")
    desk.work()
    return operation


def test_the_cap_spans_organizations_and_claims(desk, other_desk):
    desk.use_contract(FULL_CONTRACT, max_in_flight=3)
    for one in (desk, other_desk) * 3:
        one.submit()
    calls = desk.claim()
    assert (len(calls), desk.claim()) == (3, [])
    desk.finish(calls[:1])
    assert len(desk.claim()) == 1


def test_a_claim_in_a_records_transaction_has_the_room_that_the_record_made(desk):
    desk.use_contract(FULL_CONTRACT, max_in_flight=3)
    for _ in range(6):
        desk.submit()
    assert len(desk.finish_and_claim(desk.claim()[:2]).calls) == 2
    assert states() == {"confirmed": 2, "dispatched": 3, "ready": 1}


def test_a_claim_in_a_records_transaction_obeys_the_pause_that_the_record_began(desk):
    desk.use_contract(FULL_CONTRACT, max_in_flight=1, pause_after=1)
    desk.submit("drop_after"), desk.submit()
    assert desk.finish_and_claim(desk.claim()).calls == []
    assert states() == {"outcome_unknown": 1, "ready": 1}
    assert desk.provider.probe_at


def test_a_dead_workers_calls_free_the_cap_when_their_leases_end(desk):
    desk.use_contract(FULL_CONTRACT, max_in_flight=1)
    desk.submit(), desk.submit()
    [abandoned] = desk.claim()
    desk.time.advance_to(abandoned.deliver_by)
    desk.run()
    assert (states(), desk.sandbox.count()) == ({"confirmed": 2}, 2)


def test_recovery_goes_before_a_backlog_of_first_sends(desk):
    desk.use_contract(FULL_CONTRACT, max_in_flight=1)
    lost = desk.submit("drop_after")
    desk.work()
    desk.submit()
    desk.time.advance_to(fresh(lost).next_action_at)
    assert [call.kind for call in desk.claim()] == ["lookup"]


def test_during_a_pause_new_work_waits_and_spends_nothing(desk, other_desk):
    pause(desk)
    waiting = other_desk.submit()
    Provider.objects.update(probe_at=desk.time.now() + timedelta(minutes=10))
    desk.work()
    assert (fresh(waiting).status.message, waiting.attempts.count()) == ("Not sent yet", 0)
    assert queries.providers_with_due_work() == []
    assert queries.stoppages(other_desk.organization) == [("highways", False)]


def test_a_single_probe_goes_first_and_its_receipt_ends_the_pause(desk):
    pause(desk)
    for _ in range(3):
        desk.submit()
    desk.time.advance(2)
    assert desk.claim() == []  # until a read has worked
    probe_due()
    probes = desk.claim()
    assert (len(probes), desk.claim()) == (1, [])
    desk.finish(probes)
    assert len(desk.claim()) == 2
    assert Outage.objects.get().ended_at


def test_a_probe_that_dies_with_its_worker_does_not_pause_sending_for_good(desk):
    pause(desk)
    desk.submit(), desk.submit()
    desk.time.advance(2)
    probe_due()
    assert len(desk.claim()) == 1
    pass_time(desk, desk.time.now() + timedelta(minutes=1))
    assert states() == {"confirmed": 1, "outcome_unknown": 2}


def test_a_pushed_receipt_ends_the_pause(desk):
    desk.push_receipt(pause(desk))
    assert queries.stoppages(desk.organization) == []


def test_forbidden_pauses_at_once_and_makes_no_case(desk):
    desk.use_contract(FULL_CONTRACT, pause_after=5)
    desk.submit("forbidden")
    desk.work()
    assert Outage.objects.get().reason == "forbidden"
    desk.run()
    assert states() == {"confirmed": 1}


@pytest.mark.slow
@pytest.mark.parametrize("bursts", [1, 30], ids=["all at once", "every four minutes"])
def test_a_two_hour_outage_leaves_a_handful_of_cases_each_with_its_receipt(desk, reviewer, bursts):
    desk.use_contract(FULL_CONTRACT, **DEFAULTS)
    desk.sandbox.configure(outage="error_after")
    start = desk.time.now()
    for burst in range(1, bursts + 1):
        for _ in range(300 // bursts):
            desk.submit()
        pass_time(desk, start + timedelta(hours=2) * burst / bursts)
    assert states()["ready"] >= 288
    assert not Attempt.objects.filter(operation__state="ready").exists()

    desk.sandbox.configure(outage=None)
    pass_time(desk, desk.time.now() + timedelta(seconds=20))
    cases = states()["needs_review"]
    print(f"{cases} cases")
    assert 5 <= cases <= 12
    assert states() == {"needs_review": cases, "confirmed": 300 - cases}
    press(reviewer, reviewer.get("/review/"), f"Confirm the {cases} with a receipt")
    assert states() == {"confirmed": 300}
    assert len({stored.operation_id for stored in desk.sandbox.requests()}) == desk.sandbox.count() == 300


@pytest.mark.parametrize("outage", ["gateway_timeout", "error_after"])
def test_a_short_outage_leaves_no_stored_request_without_its_receipt(desk, outage):
    desk.use_contract(FULL_CONTRACT, **DEFAULTS)
    desk.sandbox.configure(outage=outage)
    for _ in range(30):
        desk.submit()
    pass_time(desk, desk.time.now() + timedelta(seconds=18))
    desk.sandbox.configure(outage=None)
    pass_time(desk, desk.time.now() + timedelta(minutes=1))
    assert Operation.objects.filter(receipt_arrived=True).count() == desk.sandbox.count() == 30


def test_the_pause_ends_with_no_request_waiting_and_each_case_gets_one_lookup(desk):
    desk.use_contract(FULL_CONTRACT, pause_after=1, recovery_window=30)
    desk.sandbox.configure(outage="error_after")
    lost = desk.submit()
    pass_time(desk, desk.time.now() + timedelta(minutes=2))
    assert (fresh(lost).state, queries.stoppages(desk.organization)) == ("needs_review", [("highways", False)])
    desk.sandbox.configure(outage=None)
    pass_time(desk, desk.time.now() + timedelta(minutes=2))
    assert (queries.stoppages(desk.organization), bool(Outage.objects.get().ended_at)) == ([], True)
    assert (fresh(lost).receipt_arrived, lost.attempts.filter(unasked=True).count()) == (True, 1)


def test_refused_connections_pause_sending_too(desk):
    with scripted_server() as gone:
        pass
    desk.use_terms(sandbox_terms(gone, pause_after=2))
    desk.submit(), desk.submit()
    desk.work()
    assert (states(), queries.stoppages(desk.organization)) == ({"ready": 2}, [("highways", False)])


def test_the_banner_comes_and_goes_on_an_open_page(desk, clerk):
    page = clerk.get("/requests/")
    assert poll(clerk, page).status_code == 204
    operation = pause(desk)
    page = poll(clerk, page)
    assert "Sending to highways is paused" in words(page)
    desk.push_receipt(operation)
    assert words(poll(clerk, page)) == ""


def test_the_oldest_due_work_is_claimed_first(desk):
    desk.use_contract(FULL_CONTRACT, max_in_flight=1)
    waiting = [desk.submit() for _ in range(6)]
    desk.run()
    assert [stored.operation_id for stored in desk.sandbox.requests()] == [str(one.pk) for one in waiting]


def test_a_worker_that_dies_during_a_lookup_blocks_neither_the_replay_nor_other_work(desk):
    lost = desk.submit("drop_before")
    desk.work()
    desk.time.advance_to(fresh(lost).next_action_at)
    [abandoned] = desk.claim()
    desk.submit()
    desk.time.advance_to(abandoned.deliver_by)
    desk.work()
    assert (states(), desk.sandbox.count()) == ({"confirmed": 2}, 2)


@pytest.mark.parametrize("token", ["expired", ""])
def test_a_bad_credential_for_reading_does_not_stop_sending_for_good(desk, monkeypatch, token):
    monkeypatch.setenv("SANDBOX_READ_TOKEN", token)
    pause(desk)
    waiting = desk.submit()
    pass_time(desk, desk.time.now() + timedelta(minutes=1))
    assert fresh(waiting).state == "confirmed"


def test_a_lookup_that_was_spent_on_a_false_end_is_made_again_at_the_real_one(desk, server):
    desk.use_terms(open311_terms(server.url, budget={"pause_after": 1}))
    server.replies = lambda heard: (504, "") if heard.method == "POST" else (404, "<html>No route</html>")
    lost = desk.submit()
    pass_time(desk, desk.time.now() + timedelta(minutes=20))
    row = {"service_request_id": "1", "status": "open", "description": f"Out.\n\n[Streetdesk demo {lost.reference}]"}
    server.replies = lambda heard: (201, [{"service_request_id": "2"}]) if heard.method == "POST" else (200, [row])
    desk.submit()
    pass_time(desk, desk.time.now() + timedelta(minutes=1))
    assert fresh(lost).receipt_ids == ["1"]
