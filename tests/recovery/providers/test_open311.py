"""Open311 end to end, judged by the sandbox's own store."""

from datetime import timedelta

import pytest

from intake.catalogue.sync import sync as load_services
from recovery import ledger, providers
from recovery.models import RawEvidence
from recovery.providers.calls import Unavailable
from recovery.providers.open311 import paging
from tests.support.desk import FULL_CONTRACT, fresh, marker
from tests.support.services import NOTHING_CREATED, use_open311


def writes(desk):
    return len(desk.sandbox.calls(kind="write"))


def plant(desk, count=1, **fields):
    fields = {"protocol": "open311", "service_code": "streetlight"} | fields
    return [desk.sandbox.plant(**fields) for _ in range(count)]


def sync(desk):
    load_services(organization=desk.organization, provider=desk.provider)


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)


def test_a_request_is_sent_once_with_its_place_and_our_reference(town):
    operation = town.settled(asset=town.asset(latitude=51.4779, longitude=-0.00001).reference)
    [stored] = town.stored(operation)
    assert operation.status.message == f"Received as {stored.request_id}"
    assert stored.payload == {
        "service_code": "streetlight",
        "description": f"The lamp is out. {marker(operation)}\n\n"
        f"Asset: LP-0001, Lamp 1\n[Streetdesk demo {operation.reference}]",
        "lat": "51.4779",
        "long": "-0.00001",
        "address_string": "Mill Road",
    }


def test_the_place_is_the_drafts_or_else_whatever_the_register_knows(desk):
    use_open311(desk, {"service_object_id": True}, jurisdiction_id="example.org")
    [typed] = desk.stored(desk.settled(asset="", address="Outside the library"))
    [bare] = desk.stored(desk.settled(asset=desk.asset(street="").reference))
    assert (typed.payload["address_string"], "service_object_id" in typed.payload) == ("Outside the library", False)
    assert (bare.payload["address_string"], bare.payload["service_object_id"]) == ("LP-0001 Lamp 1", "LP-0001")
    assert bare.payload["jurisdiction_id"] == "example.org"


def test_the_longest_description_still_fits_with_its_reference(desk):
    use_open311(desk)
    asset = desk.asset(reference="R" * 100, description="d" * 500)
    operation = desk.settled(asset=asset.reference, description="x" * 3800)
    assert operation.state == "confirmed"
    assert desk.stored(operation)[0].payload["description"].startswith("x" * 3800 + "\n\nAsset: RRR")


@pytest.mark.parametrize("fault", ["drop_after", "garble_after", "bad_request_after", "error_after"])
def test_a_lost_reply_is_settled_by_a_search(town, fault):
    operation = town.settled(fault)
    assert (operation.request_id, writes(town)) == (town.stored(operation)[0].request_id, 1)


@pytest.mark.parametrize("quirk", [{}, {"past_last_page_404": True}, {"ignore_filters": True}, {"ignore_paging": True}])
def test_a_search_through_many_pages_is_one_lookup(desk, small_pages, quirk):
    use_open311(desk)
    desk.sandbox.configure(**quirk)
    plant(desk, 5)
    operation = desk.settled("drop_after")
    assert operation.request_id == desk.stored(operation)[0].request_id
    assert [attempt.kind for attempt in operation.attempts.all()] == ["send", "lookup"]
    assert b"Planted" not in b"".join(bytes(raw.body) for raw in RawEvidence.objects.all())


def test_a_search_stops_at_its_bound_and_says_so(desk, small_pages):
    use_open311(desk, budget={"search_pages": 2})
    plant(desk, 4)
    operation = desk.settled("drop_after")
    assert [attempt.reason for attempt in operation.attempts.all()][1:] == ["search_incomplete"] * 2
    assert (operation.state, len(desk.sandbox.calls(kind="listing")), writes(desk)) == ("needs_review", 4, 1)


def test_a_request_that_is_never_found_is_held_and_never_replayed_whatever_the_file_claims(desk):
    use_open311(desk, FULL_CONTRACT | {"absence_proven_after": 1})
    operation = desk.settled("drop_before")
    assert (operation.held_reason, operation.may_have_landed, writes(desk)) == ("no_replay_contract", True, 1)


def test_several_records_with_our_reference_are_a_conflict(desk, small_pages):
    use_open311(desk)
    operation = desk.submit("drop_after")
    desk.work()
    plant(desk, 2)
    desk.sandbox.duplicate(desk.stored(operation)[0].request_id)
    operation = desk.run(operation)
    assert (operation.state, operation.held_reason) == ("needs_review", "second_request")
    assert operation.receipt_ids == [stored.request_id for stored in desk.stored(operation)]


def test_a_report_that_quotes_our_reference_is_not_taken_for_ours(desk):
    use_open311(desk)
    lost = desk.submit("drop_before")
    desk.work()
    plant(desk, description=f"The council told me {lost.reference}, but it is still out.")
    plant(desk, description=f"[Streetdesk elsewhere {lost.reference}]")
    desk.settled(description=f"As in [Streetdesk demo {lost.reference}]")
    assert (desk.run(lost).state, fresh(lost).receipt_arrived) == ("needs_review", False)


def test_a_service_that_lists_no_descriptions_leaves_a_case(town):
    town.sandbox.configure(no_descriptions=True)
    assert (town.settled("drop_after").state, writes(town)) == ("needs_review", 1)


def test_a_moderated_request_is_found_by_a_reviewer_once_it_is_approved(town):
    town.sandbox.configure(moderation=True)
    operation = town.settled("drop_after")
    [stored] = town.stored(operation)
    town.sandbox.approve(stored.request_id)
    town.decide(operation, "lookup")
    town.work()
    assert town.decide(operation, "confirm").request_id == stored.request_id


def test_a_throttled_search_waits_for_as_long_as_it_is_told(desk):
    use_open311(desk)
    desk.sandbox.configure(throttle_reads=1, retry_after=250)
    _, first, second = desk.settled("drop_after").attempts.all()
    assert second.claimed_at - first.ended_at >= timedelta(seconds=250)
    assert second.outcome == "receipt"


@pytest.mark.parametrize("fault", ["invalid", "busy", "forbidden"])
def test_an_error_that_the_file_does_not_list_proves_nothing(desk, fault):
    use_open311(desk)
    operation = desk.settled(fault)
    assert (operation.state, operation.may_have_landed, writes(desk)) == ("needs_review", True, 1)


def test_a_bad_key_pauses_sending_even_where_it_is_not_listed(desk):
    use_open311(desk, budget={"pause_after": 5})
    desk.submit("forbidden")
    desk.work()
    assert desk.provider.probe_at


@pytest.mark.parametrize(
    ("fault", "state", "sends", "stored"),
    [
        ("invalid", "rejected", 1, 0),
        ("busy", "confirmed", 2, 1),
        ("forbidden", "confirmed", 2, 1),
        ("bad_request_after", "confirmed", 1, 1),
    ],
)
def test_only_the_errors_that_the_file_lists_mean_that_nothing_was_created(town, fault, state, sends, stored):
    use_open311(town, {"nothing_created": NOTHING_CREATED}, format=town.format)
    operation = town.settled(fault)
    assert (operation.state, writes(town), len(town.stored(operation))) == (state, sends, stored)


def test_the_key_is_kept_out_of_evidence_and_addresses(desk):
    use_open311(desk)
    desk.settled("echo_secret")
    kept = b"".join(bytes(raw.body) for raw in RawEvidence.objects.all()).decode()
    assert "api_key=[redacted]" in kept
    assert desk.sandbox.write_token not in kept + "".join(call.path for call in desk.sandbox.calls())


def test_a_token_is_followed_for_days_on_a_schedule_of_its_own(town):
    town.sandbox.configure(token_delay=10**6, pending_token_404=town.format == "xml")
    sync(town)
    operation = town.submit(category="SBX-TREE")
    town.work()
    assert fresh(operation).status.message.startswith("The service has it. A request number is to come.")
    for _ in range(6):
        town.time.advance(12 * 3600)
        town.work()
    assert fresh(operation).state == "outcome_unknown"
    town.sandbox.approve(town.stored(operation)[0].request_id)
    assert (town.run(operation).request_id, writes(town)) == (town.stored(operation)[0].request_id, 1)


def test_a_token_that_never_gets_its_number_ends_with_a_reviewer(desk):
    use_open311(desk, budget={"token_window": 20})
    desk.sandbox.configure(token_delay=10**6)
    operation = desk.settled("token")
    assert (operation.held_reason, operation.status.dispatch, writes(desk)) == ("token_expired", "received", 1)


def test_a_search_that_finds_only_a_token_goes_on_to_follow_it(town):
    town.sandbox.configure(token_delay=10**6)
    sync(town)
    operation = town.submit("drop_after", category="SBX-TREE")
    town.work()
    town.time.advance(30)
    town.work()
    [stored] = town.stored(operation)
    assert fresh(operation).provider_token == stored.token
    town.sandbox.approve(stored.request_id)
    assert town.run(operation).request_id == stored.request_id


@pytest.mark.parametrize("fault", ["ok", "drop_after"])
def test_a_blackbox_request_is_received_and_no_number_is_promised(town, fault):
    sync(town)
    operation = town.settled(fault, category="SBX-LITTER")
    assert (operation.state, operation.request_id, writes(town)) == ("confirmed", "", 1)
    assert operation.status.headline == "Received"
    assert "request number" in operation.status.detail


def test_two_blackbox_records_conflict_though_neither_has_a_number(desk):
    use_open311(desk)
    sync(desk)
    operation = desk.submit("drop_after", category="SBX-LITTER")
    desk.work()
    desk.sandbox.duplicate(desk.stored(operation)[0].request_id)
    assert desk.run(operation).held_reason == "second_request"


def test_a_requests_status_is_read_and_an_outage_is_not_absence(town):
    number, terms = town.settled().request_id, town.provider.terms
    read = providers.adapter_of(terms).read_request
    town.sandbox.set_status(number, "Closed")
    assert (read(terms, number).status, read(terms, "SR-1")) == ("closed", None)
    town.sandbox.configure(outage="error_before")
    with pytest.raises(Unavailable):
        read(terms, number)


def test_lookups_that_are_switched_off_search_nothing(desk):
    use_open311(desk)
    ledger.set_switch(access=desk.access(desk.reviewer), provider=desk.provider, name="lookups", on=False, note="Test")
    assert (desk.settled("drop_after").state, desk.sandbox.calls(kind="listing")) == ("needs_review", [])
