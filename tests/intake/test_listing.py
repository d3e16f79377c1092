"""The working list, and the one search box."""

import csv
import io
import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from intake.models import Caller
from intake.steps import additions
from recovery import repairs
from recovery.authority.models import Role
from tests.support import acts
from tests.support.maps import at, load_village
from tests.support.pages import listed, words

pytestmark = pytest.mark.slow


def called(desk, request, **details):
    Caller.objects.create(organization=desk.organization, operation=request, **details)
    return request


def test_the_search_finds_what_people_remember(desk, clerk):
    first = called(desk, desk.settled(asset="", address="4 Acorn Rd", description="It flickers"), name="Ana Núñez")
    second = called(
        desk, desk.settled(asset="", address="Fable Street", description="By Café Noir"), name="O\u2019Brien"
    )
    digits = first.request_id.removeprefix("SR-")
    for request, texts in (
        (first, ["Acorn Road", "acorn rd.", "Nunez", digits, f"sr {digits}", "flickering", "acor"]),
        (second, ["fable st", "O'Brien", "obrien", "cafe", "the café"]),
    ):
        for text in texts:
            assert listed(clerk.get("/requests/", {"q": text})) == [request], text
    for text in ("&", "a | !b:*", "the", "\\", "²"):
        assert clerk.get("/requests/", {"q": text}).status_code == 200
    assert "such as “the” are ignored" in words(clerk.get("/requests/?q=the"))


def test_a_last_word_that_is_also_a_kind_of_street_may_be_unfinished(desk, clerk):
    request = desk.settled(asset="", address="4 Acorn Rd", description="Broken streetlight over a driveway")
    for text in ("broken street", "drive"):
        assert listed(clerk.get("/requests/", {"q": text})) == [request], text


def test_a_draft_is_found_by_its_caller_and_a_colleagues_only_exists(desk, clerk):
    draft = acts.draft_with(desk, description="Quagga")
    Caller.objects.create(organization=desk.organization, draft=draft, name="Caller One")
    assert "Quagga" in words(clerk.get("/requests/?q=caller+one"))
    page = words(desk.browser(desk.person("colleague", Role.STAFF)).get("/requests/?q=caller+one"))
    assert ("demo-staff has a draft" in page, "Quagga" in page) == (True, False)
    assert "has a draft" not in words(desk.browser(desk.person("third", Role.STAFF)).get("/requests/?q=call"))


def test_a_request_is_found_by_its_assets_street_whatever_its_own_address(desk, clerk):
    by_the_stop, plain = desk.settled(address="by the bus stop"), desk.settled()
    assert listed(clerk.get("/requests/?q=mill+rd")) == [plain, by_the_stop]


def test_another_units_request_is_said_to_exist_and_no_more(desk, other_desk):
    request = called(desk, desk.settled(description="Quagga"), name="Caller One", phone="01632 960001")
    desk.organization.units.create(code="parks", name="Parks")
    gardener = desk.browser(desk.person("gardener", Role.STAFF, all_units=False, units=["parks"]))
    for text in (request.reference, request.request_id, "01632 960001"):
        page = words(gardener.get("/requests/", {"q": text}))
        assert f"{request.reference} belongs to Front desk, so you cannot open it. Its status: open." in page
        assert not any(part in page for part in ("Quagga", "Mill Road", "Caller One", "Nothing matches"))
        assert "Nothing matches" in words(other_desk.browser(other_desk.staff).get("/requests/", {"q": text}))
    assert "Nothing matches" in words(gardener.get("/requests/?q=quagga"))


def test_the_filters_the_map_and_the_file_show_the_same_requests(desk, clerk):
    load_village(desk.organization)
    west, east = (dict(zip(("latitude", "longitude"), at(0, x), strict=True), asset="") for x in (1, 5))
    lamp, hole = desk.settled(address="=1+1", **west), desk.settled(category="pothole", **east)
    refused = desk.settled("invalid")
    desk.sandbox.set_status(hole.request_id, "fixed")
    repairs.read(hole)
    for query, expected in {
        "status=outstanding": [lamp],
        "status=ended": [refused],
        "status=fixed&dated=closed&first=2020-01-01": [hole],
        "category=pothole": [hole],
        "area=West": [lamp],
        "area=-": [refused],
        "unit=front-desk&provider=highways": [refused, hole, lamp],
        "provider=other": [],
        "last=2020-01-01": [],
    }.items():
        assert listed(clerk.get(f"/requests/?{query}")) == expected, query
        _, *rows = csv.reader(io.StringIO(b"".join(clerk.get(f"/requests.csv?{query}")).decode()))
        assert [row[0] for row in rows] == [one.reference for one in expected]
        assert "=1+1" not in [cell for row in rows for cell in row]
        assert len(clerk.get(f"/requests/?{query}&view=map").context["points"]) == len(set(expected) - {refused})
    assert "Enter a valid date" in words(clerk.get("/requests/?first=yesterday"))


def test_a_reviewer_sees_the_list_within_their_grant_with_no_staff_role(desk):
    hole, _ = desk.settled(category="pothole"), desk.settled()
    reviewer = desk.browser(desk.person("roads", Role.REVIEWER, all_categories=False, categories=["pothole"]))
    assert listed(reviewer.get("/requests/")) == [hole]
    assert reviewer.get("/review/overview/").context["overview"].total.new.count == 1


def test_the_pages_take_a_constant_number_of_queries(desk, clerk, reviewer):
    for _ in range(8):
        request = desk.run(acts.submit(desk, acts.draft_with(desk, colours=["red", "blue"])))
    for text in ("One", "Two"):
        clerk.post(f"/requests/{request.pk}/add/", {"key": uuid.uuid4(), "kind": "chase", "caller_name": text})
        additions.pass_on_due()
        desk.run()
    for browser, path, most in (
        (clerk, f"/requests/{request.pk}/", 15),
        (clerk, "/requests/", 22),
        (reviewer, "/review/overview/", 22),
    ):
        with CaptureQueriesContext(connection) as made:
            assert browser.get(path).status_code == 200
        assert sum("SAVEPOINT" not in query["sql"] for query in made) <= most, path  # those are the test's own
