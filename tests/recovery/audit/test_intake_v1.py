"""The audit against an `intake-v1` provider whose store is changed behind the ledger's back."""

import hashlib
import json
import time as real_time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from recovery import ledger, queries
from recovery.audit import comparison
from recovery.models import Event
from recovery.providers import reads
from tests.support.desk import FULL_CONTRACT, fresh, marker, sandbox_terms
from tests.support.services import scripted_server


def plant_for(desk, operation):
    return desk.sandbox.plant(**operation.content)


def test_a_ledger_that_agrees_is_left_untouched_and_nothing_is_written_at_the_provider(desk, compare):
    desk.sandbox.configure(page_size=2)
    for _ in range(5):
        desk.settled()
    events, writes = Event.objects.count(), len(desk.sandbox.calls(kind="write"))
    summary = compare()
    assert (summary.records, summary.found, summary.problem) == (5, [], "")
    assert (Event.objects.count(), len(desk.sandbox.calls(kind="write"))) == (events, writes)
    assert len(desk.sandbox.calls(kind="listing")) == 3


def test_a_duplicate_opens_a_case_once_and_switches_replay_off(desk, compare):
    desk.sandbox.configure(page_size=1)
    operation = desk.settled()
    numbers = (operation.request_id, *(desk.sandbox.duplicate(operation.request_id).request_id for _ in range(2)))
    assert compare().found == [("duplicate", numbers, True)]
    assert (fresh(operation).state, fresh(operation).held_reason) == ("confirmed", "second_request")
    assert not desk.provider.switches.get().replay
    desk.decide(operation, "acknowledge")
    assert compare().found == [("duplicate", numbers, False)]
    assert fresh(operation).held_reason == ""


def test_a_request_with_no_operation_is_queued_once(desk, compare):
    planted = desk.sandbox.plant()
    assert compare().found == [("unmatched", (planted.request_id,), True)]
    assert compare().found == [("unmatched", (planted.request_id,), False)]
    assert [one.request_id for one in queries.unmatched_receipts(desk.access(desk.reviewer))] == [planted.request_id]


def test_another_organizations_records_are_not_ours_to_audit(desk, other_desk, compare):
    other_desk.sandbox.duplicate(other_desk.settled().request_id)
    desk.sandbox.plant(organization="elsewhere")
    assert (compare().records, compare().found) == (0, [])
    assert [kind for kind, *_ in compare(of=other_desk).found] == ["duplicate", "unmatched"]


def test_a_confirmed_request_that_the_provider_lacks_opens_a_case_once(desk, compare):
    operation = desk.settled()
    desk.sandbox.remove(operation.request_id)
    assert compare().found == [("missing", (operation.request_id,), True)]
    assert (fresh(operation).state, fresh(operation).held_reason) == ("confirmed", "missing_at_provider")
    desk.decide(operation, "acknowledge")
    assert compare().found == [("missing", (operation.request_id,), False)]
    assert fresh(operation).held_reason == ""


def test_a_request_that_only_the_listing_lacks_is_not_missing_but_the_gap_is_told(desk, compare):
    desk.sandbox.set_lookup(marker(desk.settled()), "empty")
    summary = compare()
    assert (summary.found, summary.notes) == ([], [comparison.NOT_LISTED])


def receipt_for(sent, number):
    return json.loads(sent) | {"request_id": number, "payload_sha256": hashlib.sha256(sent).hexdigest()}


@pytest.mark.parametrize(
    ("offers", "by_number", "kinds"),
    [({}, (500, ""), []), ({}, (429, "", {"Retry-After": 3600}), []), ({"lookup": True}, (404, ""), ["missing"])],
)
def test_an_unlisted_request_is_missing_only_on_the_services_word(desk, compare, offers, by_number, kinds):
    def replies(heard):
        if heard.method == "POST" or "operations" in heard.path:  # the lookup knows it under another number only
            return 200, receipt_for(server.heard[0].body, "SR-1" if heard.method == "POST" else "SR-2")
        return (200, {"items": []}) if heard.path == "/requests" else by_number

    with scripted_server() as server:
        server.replies = replies
        desk.use_terms(sandbox_terms(server, offers))
        assert desk.settled().request_id == "SR-1"
        summary = compare()
    assert ([kind for kind, *_ in summary.found], bool(summary.problem)) == (kinds, not kinds)


def test_a_record_that_cannot_be_read_hides_no_other(desk, compare):
    stray = receipt_for(b'{"operation_id": "lost", "organization": "demo"}', "SR-2")
    pages = {None: {"items": [{"request_id": None}, 7], "next": "on"}, "on": {"items": [stray]}}
    with scripted_server() as server:
        server.replies = lambda heard: (200, pages[heard.query.get("cursor")])
        desk.use_terms(sandbox_terms(server))
        summary = compare()
    assert summary.found == [("unmatched", ("SR-2",), True)]
    assert summary.problem.startswith("2 of the records")


def test_requests_that_went_to_an_earlier_address_are_said_not_to_be_compared(desk, compare):
    desk.settled()
    with scripted_server() as server:
        server.replies = lambda heard: (200, {"items": []})
        desk.use_terms(sandbox_terms(server))
        summary = compare()
    assert (summary.found, summary.notes) == ([], [comparison.MOVED])


def test_our_record_for_another_organizations_operation_opens_a_case_once(desk, other_desk, compare):
    desk.sandbox.plant(**other_desk.settled().content | {"organization": "demo"})
    assert [compare().opened for _ in range(2)] == [1, 0]


def test_a_request_is_not_missed_before_the_documented_delay(desk, compare):
    desk.use_contract(FULL_CONTRACT | {"listed_after": 600})
    desk.sandbox.remove(desk.settled().request_id)
    assert compare().found == []
    desk.time.advance(601)
    assert compare().findings == 1


@pytest.mark.parametrize("state", ["rejected", "cancelled", "closed", "ready"])
def test_a_request_for_an_operation_said_not_to_exist_opens_a_case_once(desk, compare, state):
    if state == "rejected":
        operation = desk.settled("invalid")
    elif state == "closed":
        operation = desk.decide(desk.case(stored=False), "not_created")
    else:
        operation = desk.submit()
        if state == "cancelled":
            ledger.cancel(access=desk.access(desk.staff), operation=operation)
    assert fresh(operation).state == state
    number = plant_for(desk, operation).request_id
    assert compare().found == [("contradicted", (number,), True)]
    assert fresh(operation).held_reason
    assert "Do not report it again" in fresh(operation).status.message
    assert compare().found == [("contradicted", (number,), False)]


def test_a_record_with_other_content_is_a_mismatch(desk, compare):
    operation = desk.case(stored=False)
    number = desk.sandbox.plant(**operation.content | {"description": "Something else"}).request_id
    assert compare().found == [("mismatch", (number,), True)]
    assert (fresh(operation).held_reason, fresh(operation).receipt_arrived) == ("receipt_mismatch", False)
    assert compare().opened == 0


def test_a_record_for_a_case_is_attached_and_is_no_discrepancy(desk, compare):
    operation = desk.case()
    assert compare().found == []
    assert (fresh(operation).state, fresh(operation).receipt_arrived) == ("needs_review", True)


def test_only_the_period_is_compared(desk, compare):
    desk.sandbox.plant(created_at=desk.time.now() - timedelta(days=40))
    assert (compare(days=30).findings, compare(days=50).findings) == (0, 1)


def test_a_list_that_breaks_off_keeps_its_findings_and_misses_nothing(desk, compare):
    desk.sandbox.configure(page_size=1)
    planted, gone, unreadable = desk.sandbox.plant(), desk.settled(), desk.settled()
    desk.sandbox.remove(gone.request_id)
    desk.sandbox.set_lookup(marker(unreadable), "refuse")
    summary = compare()
    assert summary.found == [("unmatched", (planted.request_id,), True)]
    assert "HTTP 502" in summary.problem


def test_retry_after_is_honoured(desk, compare):
    desk.sandbox.configure(throttle_reads=1, retry_after=1)
    assert compare().problem == ""
    first, second = desk.sandbox.calls(kind="listing")
    assert (first.status, second.status) == (429, 200)
    assert second.time - first.time >= 1


def test_a_long_retry_after_ends_the_audit_rather_than_cut_the_wait_short(desk, compare, monkeypatch):
    monkeypatch.setattr(reads, "time", SimpleNamespace(monotonic=real_time.monotonic))  # with no sleep to call
    desk.sandbox.configure(throttle_reads=1, retry_after=3600)
    assert "3,600 seconds" in compare().problem
    assert len(desk.sandbox.calls(kind="listing")) == 1


def test_nothing_is_read_without_a_listing_or_with_lookups_switched_off(desk, compare):
    ledger.set_switch(access=desk.access(desk.reviewer), provider=desk.provider, name="lookups", on=False, note="Test")
    assert "switched off" in compare().problem
    desk.use_contract({"listing": False})
    assert "no list" in compare().problem
    assert desk.sandbox.calls() == []


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        ({"items": [{"request_id": "SR-1", "operation_id": None}], "next": None}, ""),
        ({"items": [{"request_id": "SR-1", "operation_id": "half a receipt"}], "next": None}, "could not be read"),
        ({"items": [], "next": "again"}, "never ends"),
        ("<h1>Sign in</h1>", "could not be read"),
    ],
)
def test_an_odd_list_opens_no_case_and_is_complete_only_if_it_can_be_read(desk, compare, page, problem):
    with scripted_server() as server:
        server.replies = lambda heard: (200, page)
        desk.use_terms(sandbox_terms(server))
        summary = compare()
    assert (summary.found, bool(summary.problem)) == ([], bool(problem))
    assert problem in summary.problem
