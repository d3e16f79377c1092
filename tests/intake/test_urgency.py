"""Urgent work: what makes it so, that it goes first, and that everyone who handles it is told."""

import re

import pytest
from django.urls import reverse

from intake.drafts import drafts
from intake.drafts.validation import Report
from recovery.authority.models import Role
from recovery.rules import payload
from tests.support import acts
from tests.support.desk import fresh
from tests.support.mail import Contractor
from tests.support.services import use_open311

pytestmark = pytest.mark.slow

GAS = "There is a smell of gas by the lamp."
TAG = ">Urgent</strong>"


@pytest.mark.parametrize(
    ("given", "urgent", "phoned"),
    [
        ({}, False, False),
        ({"urgent": True}, True, False),
        ({"line_phoned": True}, True, True),
        ({"description": GAS, "urgent": False}, True, False),
    ],
)
def test_the_clerks_word_or_a_hazard_makes_it_urgent(desk, given, urgent, phoned):
    body = {"asset": desk.asset().reference, "category": "streetlight", "description": "It is out."} | given
    made = desk.api("POST", "/requests", body, key="one").json()
    desk.work()
    [stored] = desk.sandbox.requests(made["reference"])
    assert (made["urgent"], made["line_phoned"]) == (urgent, phoned)
    assert (stored.payload.get("urgent"), stored.payload.get("line_phoned")) == (urgent or None, phoned or None)
    counts = [desk.api("GET", f"/operations?urgent={wanted}").json()["count"] for wanted in ("true", "false")]
    assert counts == [urgent, not urgent]


def test_a_retry_from_before_there_was_urgency_has_the_same_hash():
    report = Report(category="pothole", latitude=0.0, longitude=0.0)
    assert report.sha256 == payload.digest(b'{"category":"pothole","latitude":0,"longitude":0}')
    assert report.model_copy(update={"is_urgent": True}).sha256 != report.sha256


def test_a_draft_keeps_it_through_other_changes(desk, clerk):
    body = {"asset": desk.asset().reference, "category": "streetlight", "urgent": True}
    path = f"/drafts/{desk.api('POST', '/drafts', body).json()['id']}"
    draft = desk.api("PATCH", path, {"description": "It is out."}).json()
    assert (draft["urgent"], TAG in clerk.get(reverse("requests")).text) == (True, True)
    assert desk.api("PATCH", path, {"urgent": False}).json()["revision"] == draft["revision"] + 1
    assert desk.api("POST", f"{path}/submit", {"revision": draft["revision"] + 1}).json()["urgent"] is False


def test_rewording_a_flagged_draft_leaves_it_urgent(desk, clerk):
    draft = acts.draft_with(desk, description=GAS)
    draft = drafts.save(access=desk.access(desk.staff), draft_id=draft.pk, report=desk.report())
    assert ">Urgent</dt>" in clerk.get(reverse("check", args=[draft.pk])).text
    assert acts.submit(desk, draft).is_urgent


def test_it_goes_before_a_backlog_and_so_do_its_photos(desk):
    desk.use_contract({}, max_in_flight=1)
    backlog = [desk.submit() for _ in range(2)]
    urgent = acts.submit(desk, acts.draft_with(desk, colours=["red"], is_urgent=True))
    desk.work()
    in_order = [urgent, *acts.steps_of(urgent, "attach"), *backlog]
    assert sorted(in_order, key=lambda one: one.attempts.get().claimed_at) == in_order


def test_a_correction_raises_it_and_nothing_lowers_it(desk, clerk):
    request = desk.settled()
    form = clerk.get(reverse("correct", args=[request.pk])).context["form"]
    clerk.post(reverse("correct", args=[request.pk]), {one.name: one.value() or "" for one in form} | {"urgent": "on"})
    desk.work()
    later = desk.run(acts.correct(desk, request, description="It is not so bad.", urgent=False))
    first, _ = acts.steps_of(request, "amend")
    assert (first.state, first.content["urgent"], later.state) == ("confirmed", True, "confirmed")
    assert (fresh(request).is_urgent, request.corrected_content["urgent"], request.body) == (
        True,
        True,
        fresh(request).body,
    )


def test_a_hazard_in_a_correction_makes_the_replacement_urgent(desk):
    replacement = desk.run(acts.correct(desk, desk.submit(), description=GAS))
    assert (replacement.is_urgent, acts.at_provider(desk, replacement).payload["urgent"]) == (True, True)


def test_a_later_call_to_the_line_is_recorded_once_and_goes_with_a_resubmission(bare, clerk, reviewer):
    case = bare.settled("drop_before", is_urgent=True)
    assert "No call to the emergency line" in clerk.get(reverse("status", args=[case.pk])).text
    for _ in range(2):
        clerk.post(reverse("line-phoned", args=[case.pk]))
    assert (case.events.get(reason="line_phoned").actor, fresh(case).state) == (bare.staff, "needs_review")
    assert "line has been phoned" in reviewer.get(reverse("review:case", args=[case.pk])).text
    bare.time.advance(60)
    again = bare.run(bare.decide(bare.decide(case, "not_created"), "resubmit").resubmission)
    assert (again.is_urgent, acts.at_provider(bare, again).payload["line_phoned"]) == (True, True)


def test_it_stands_out_in_every_list_and_heads_the_queue(bare, clerk, reviewer):
    plain, urgent = bare.settled("drop_before"), bare.settled("drop_before", is_urgent=True)
    admin = bare.browser(bare.person("admin", Role.ADMIN))
    for browser, path in ((clerk, "/requests/"), (reviewer, "/review/"), (admin, "/admin/recovery/operation/")):
        rows = re.findall(r"<tr>.*?</tr>", browser.get(path).text, re.DOTALL)
        rows = [row.lower() for row in rows if plain.reference in row or urgent.reference in row]
        listed = [(urgent.reference.lower() in row, TAG.lower() in row) for row in rows]
        assert listed == [(True, True), (False, False)], path
    for browser, name in ((clerk, "status"), (reviewer, "review:case")):
        assert [TAG in browser.get(reverse(name, args=[one.pk])).text for one in (plain, urgent)] == [False, True]


def test_an_open311_server_is_told_and_a_lost_reply_is_still_recovered(desk):
    use_open311(desk)
    request = desk.settled("drop_after", line_phoned=True)
    sent = acts.at_provider(desk, request).payload["description"]
    assert (request.state, sent.startswith("URGENT. The emergency line has been phoned.")) == ("confirmed", True)


def test_a_contractor_is_told(desk, mailbox):
    parks = Contractor(desk, mailbox)
    plain, urgent = parks.job(), parks.job(line_phoned=True)
    [ordinary], [message] = parks.messages(plain), parks.messages(urgent)
    assert ("] URGENT: " in message["Subject"], message["Importance"]) == (True, "high")
    assert "URGENT. The emergency line has been phoned." in message.get_content()
    assert ("urgent" in str(ordinary).lower(), TAG in parks.opens(urgent).text) == (False, True)
    page = parks.opens(urgent).text
    assert (page.count("Urgent"), "Emergency line" in page) == (1, True)
