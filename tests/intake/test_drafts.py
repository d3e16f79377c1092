"""The draft form and the check before sending, without JavaScript."""

import re

import pytest

from intake.models import Caller, Category, Draft
from recovery import ledger
from recovery.authority.models import Role, Unit
from recovery.models import Operation
from recovery.providers import mail
from tests.support import acts
from tests.support.drafting import Form
from tests.support.pages import words

pytestmark = pytest.mark.slow


@pytest.fixture
def form(clerk):
    return Form(clerk)


def test_a_draft_is_checked_submitted_and_received(desk, form):
    assert "Check before sending" in words(form.fill(desk.asset()))
    assert not Operation.objects.exists()
    assert "Not sent yet" in words(form.submit())
    operation = desk.run(form.draft.operation)
    [stored] = desk.stored(operation)
    assert f"Received as {stored.request_id}" in words(form.client.get(form.url, follow=True))


def test_one_sentence_fills_the_asset_and_the_category(desk, form):
    desk.asset(), (asset := desk.asset())
    form.press(description=f"street light {asset.reference} is out")
    assert (form.draft.asset, form.draft.category) == (asset.reference, "streetlight")


def test_the_assistant_never_replaces_the_clerks_own_choice(desk, form):
    named, chosen = desk.asset(), desk.asset()
    form.fill(chosen, description=f"street light {named.reference} is out", category="pothole")
    assert (form.draft.asset, form.draft.category) == (chosen.reference, "pothole")


def test_a_reference_in_the_search_box_chooses_its_asset(desk, form):
    asset = desk.asset()
    page = form.press("search", search=asset.reference.lower())
    assert form.draft.asset == asset.reference
    assert "There is a problem" not in words(page)


def test_submitting_twice_makes_one_operation(desk, form):
    form.fill(desk.asset())
    assert form.submit().redirect_chain[-1] == form.submit().redirect_chain[-1]
    assert Operation.objects.count() == 1


@pytest.mark.parametrize(
    ("typed", "field", "message"),
    [
        ({"description": ""}, "description", "Describe what is wrong."),
        ({"description": "x" * 4000}, "description", "It has 4,000."),
        ({"description": "x" * 30_000}, "description", "It has 30,000."),
        ({"category": "unicorns"}, "category", "There is no category “unicorns”."),
        ({"position": "north a bit"}, "position", "a latitude and a longitude"),
        ({"position": "95, 10"}, "position", "a latitude and a longitude"),
        ({"caller_email": "nobody"}, "caller_email", "Enter a valid email address."),
        ({"caller_name": "n" * 2000}, "caller_name", "at most 200 characters"),
    ],
)
def test_bad_input_is_named_beside_its_field_and_nothing_is_lost(desk, form, typed, field, message):
    page = form.fill(desk.asset(), address="By the pond", **typed)
    assert message in page.context["form"].errors[field][0]
    assert f'id="id_{field}_error"' in page.text
    assert "By the pond" in page.text
    assert field == "category" or typed[field] in page.text


def test_an_address_or_a_position_stands_in_for_an_asset(desk, form):
    assert "Give the asset, or an address" in words(form.fill(None))
    form.fill(None, position="52.20530,  0.12180")
    form.submit()
    assert form.draft.operation.content["location"] == {"latitude": 52.2053, "longitude": 0.1218}


def test_a_categorys_questions_are_asked_checked_and_frozen(desk, form):
    questions = [
        {"code": "depth", "label": "Depth in cm", "datatype": "number", "required": True},
        {"code": "lane", "label": "Lanes", "datatype": "multivaluelist", "values": {"l": "Left", "r": "Right"}},
    ]
    Category.objects.filter(code="pothole").update(attributes=questions)
    asset = desk.asset()
    assert "attribute-depth" in form.fill(asset, category="pothole").context["form"].errors
    assert "Left, Right" in words(
        form.fill(asset, category="pothole", **{"attribute-depth": "12", "attribute-lane": ["l", "r"]})
    )
    form.submit()
    assert form.draft.operation.content["attributes"] == {"depth": "12", "lane": ["l", "r"]}


def test_what_was_typed_stays_text(desk, form):
    form.fill(desk.asset(), description="<script>alert(1)</script> \x00", caller_name="<b>Bold</b>")
    for page in (form.client.get(form.url), form.client.get(f"{form.url}check/"), form.submit()):
        assert "&lt;script&gt;" in page.text
        assert "<script>alert" not in page.text
        assert "<b>Bold" not in page.text


def test_a_draft_that_changed_after_the_check_is_not_submitted(desk, form):
    asset = desk.asset()
    form.fill(asset)
    seen = form.draft.revision
    form.fill(asset, description="Something else.")
    assert "has changed since you checked it" in words(form.submit(revision=seen))
    assert not Operation.objects.exists()


def test_editing_a_submitted_draft_makes_a_new_one(desk, form):
    asset = desk.asset()
    form.fill(asset)
    form.submit()
    assert "is now a new draft" in words(form.fill(asset, description="It is flashing."))
    assert form.draft.operation.content["description"] == "The lamp is out."
    assert Draft.objects.get(state=Draft.OPEN).description == "It is flashing."


def test_callers_details_typed_after_submitting_are_not_dropped(desk, form):
    asset = desk.asset()
    form.fill(asset)
    form.submit()
    assert "01632 960001" in form.fill(asset, caller_phone="01632 960001").text


def test_text_that_a_device_kept_for_a_discarded_draft_gets_a_new_one(desk, form):
    form.fill(desk.asset())
    form.client.post(f"{form.url}discard/")
    reply = form.client.post(form.url, {"action": "reopen", "description": "Kept"}, headers={"HX-Request": "true"})
    assert reply["HX-Redirect"] == f"/drafts/{Draft.objects.get(state=Draft.OPEN, description='Kept').pk}/"


def test_another_persons_draft_can_be_neither_read_nor_changed(desk, form):
    form.fill(desk.asset(), description="Mine alone.")
    other = desk.browser(desk.person("colleague", Role.STAFF))
    assert "Mine alone" not in other.get(form.url).text
    assert other.post(form.url, {"description": "Theirs"}).status_code == 404
    assert form.draft.description == "Mine alone."


def test_rewording_does_not_clear_a_hazard(desk, form):
    desk.organization.emergency_phone = "01632 960000"
    desk.organization.save()
    asset = desk.asset()
    form.fill(asset, description="There is a smell of gas by the lamp.")
    for page in (form.fill(asset), form.submit()):
        assert "Phone the emergency line first: 01632 960000" in words(page)


def test_nobody_is_told_to_phone_the_emergency_line_once_it_has_been_phoned(desk, form):
    checked = form.fill(desk.asset(), description="There is a smell of gas by the lamp.", line_phoned="on")
    assert words(checked).count("has been phoned") == 1
    for page in (checked, form.submit()):
        assert "The emergency line has been phoned. This may be an emergency" in words(page)
        assert "emergency line first" not in words(page)


def test_an_earlier_report_must_be_called_a_separate_problem(desk, form):
    asset = desk.asset()
    earlier = desk.submit(asset=asset.reference)
    assert f"This has been reported already {earlier.reference}" in words(form.fill(asset))
    assert "This was already reported" in words(form.submit(shown=earlier.reference))
    form.submit(shown=earlier.reference, separate_problem="true")
    assert Operation.objects.count() == 2


@pytest.mark.parametrize("has_asset", [True, False])
def test_a_report_that_came_in_after_the_check_is_shown_before_submitting(desk, form, has_asset):
    asset = desk.asset() if has_asset else None
    place = {"asset": asset.reference if asset else "", "address": "By the pond", "separate_problem": True}
    desk.submit(**place)
    shown = shown_on(form.fill(asset, address="By the pond"))
    later = desk.submit(**place)
    page = form.submit(shown=shown, separate_problem="true")
    assert f"Nothing was submitted. Read {later.reference} first" in words(page)
    assert form.draft.state == Draft.OPEN
    form.submit(shown=shown_on(page), separate_problem="true")
    assert form.draft.state == Draft.SUBMITTED


def shown_on(page):
    return re.search(r'name="shown" value="([^"]*)"', page.text)[1]


def test_a_caller_is_not_added_to_a_report_that_has_ended_since(desk, form):
    asset = desk.asset()
    earlier = desk.submit(asset=asset.reference)
    form.fill(asset)
    ledger.cancel(access=desk.access(desk.staff), operation=earlier)
    page = words(form.client.post(f"{form.url}add-to/{earlier.pk}/", follow=True))
    assert "no longer stands" in page
    assert "Submit request" in page


def test_a_caller_who_wants_an_email_can_be_added_to_another_units_report(desk, form, monkeypatch):
    monkeypatch.setattr(mail, "is_set_up", lambda: True)
    Unit.objects.create(organization=desk.organization, code="parks", name="Parks")
    asset, ranger = desk.asset(), desk.person("ranger", Role.STAFF, all_units=False, units=["parks"])
    earlier = desk.submit(asset=asset.reference, user=ranger)
    form.fill(asset, caller_email="caller@example.org", wants_email="on")
    assert "They will get no e-mail" in words(form.client.post(f"{form.url}add-to/{earlier.pk}/", follow=True))
    assert Caller.objects.get().operation == earlier


def test_a_caller_can_be_added_to_the_earlier_report(desk, form):
    asset = desk.asset()
    earlier = desk.submit(asset=asset.reference)
    form.fill(asset, caller_name="Caller Two")
    page = form.client.post(f"{form.url}add-to/{earlier.pk}/", follow=True)
    assert "Callers Caller Two" in words(page)
    assert (Operation.objects.count(), form.draft.state) == (1, Draft.DISCARDED)


def test_reports_nearby_are_shown_but_do_not_waive_the_guard(desk, form):
    near = desk.submit(asset=desk.asset(latitude=52.2003, longitude=0.12).reference)
    placed = desk.submit(asset="", latitude=52.2, longitude=0.1203)
    far = desk.submit(asset=desk.asset(latitude=52.2006, longitude=0.12).reference)
    page = form.fill(desk.asset(latitude=52.2, longitude=0.12))
    assert [(one.operation, one.why) for one in page.context["earlier"]] == [
        (placed, "Same category, 20 m away"),
        (near, "Same category, 33 m away"),
    ]
    assert far.reference not in page.text
    assert "separate_problem" not in page.text


def test_the_callers_details_stay_out_of_the_payload(desk, form):
    form.fill(desk.asset(), caller_name="Caller One", caller_phone="01632 960001")
    form.submit()
    assert Caller.objects.get().operation == form.draft.operation
    assert b"Caller One" not in form.draft.operation.body


def test_with_sending_off_a_draft_is_kept_and_staff_are_told(desk, form):
    ledger.set_switch(access=desk.access(desk.reviewer), provider=desk.provider, name="sending", on=False, note="Works")
    assert "Submit request" not in words(form.fill(desk.asset()))
    assert "Sending to highways is switched off" in words(form.submit())
    assert form.draft.state == Draft.OPEN


@pytest.mark.parametrize(
    ("first", "second", "is_shown"),
    [
        ((False, "2 Mill Road"), (True, "2 mill road"), True),
        ((False, "Mill Road"), (True, ""), True),
        ((True, ""), (False, "mill road"), True),
        ((True, "By the pond"), (True, "By the pond"), True),
        ((True, "By the pond"), (False, "Mill Road"), False),
        ((True, ""), (True, ""), False),  # two lamps in one street
    ],
)
def test_the_same_address_is_found_with_or_without_an_asset(desk, form, first, second, is_shown):
    earlier = desk.submit(asset=desk.asset().reference if first[0] else "", address=first[1])
    page = form.fill(desk.asset() if second[0] else None, address=second[1], description="It is dark.")
    assert [tuple(one) for one in page.context["earlier"]] == [(earlier, "Same address and category", False)] * is_shown


def test_a_report_nearby_is_shown_after_its_asset_is_retired(desk, form):
    earlier = desk.submit(asset=desk.asset(latitude=52.2, longitude=0.12).reference)
    desk.organization.assets.update(is_active=False)
    assert earlier.reference in words(form.fill(None, position="52.2, 0.12"))


def test_a_new_hazard_rule_flags_a_draft_that_is_there_already(desk, form):
    asset = desk.asset()
    form.fill(asset, description="A swarm is on the lamp.")
    desk.organization.hazard_rules.create(name="Bees", phrases="swarm")
    for address in (form.url, f"{form.url}check/"):
        assert "may be an emergency: bees" in words(form.client.get(address))
    assert "1 urgent" in words(form.client.get("/requests/"))
    assert "may be an emergency: bees" in words(form.fill(asset))  # reworded


@pytest.mark.parametrize(("answer", "message"), [("", "This field is required."), ("deep", "Enter a number.")])
def test_a_questions_error_names_it_once(desk, form, answer, message):
    question = {"code": "depth", "label": "Depth in %", "datatype": "number", "required": True}
    Category.objects.filter(code="pothole").update(attributes=[question])
    page = form.fill(desk.asset(), category="pothole", **{"attribute-depth": answer})
    assert f"There is a problem Depth in %: {message}" in words(page)
    report = desk.report(category="pothole", attributes={"depth": answer}).model_dump()
    assert desk.api("POST", "/requests", report, key="1").json()["detail"] == f"Depth in %: {message}"


def test_an_earlier_report_is_quoted_as_corrected(desk, form):
    asset = desk.asset()
    desk.run(acts.correct(desk, desk.settled(asset=asset.reference), description="It is leaning."))
    assert "<q>It is leaning.</q>" in form.fill(asset).text
