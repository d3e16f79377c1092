import pytest

from intake.assistant.hazards import hazards_in, instruction
from intake.assistant.models import HazardRule
from recovery.authority.models import Role

RULES = "/admin/suggestions/hazardrule/"


@pytest.fixture
def admin(town):
    user = town.person("admin", Role.ADMIN)
    user.is_staff = True
    user.save()
    return town.browser(user)


def test_a_new_rule_adds_to_the_defaults_of_its_own_organization(town, other_desk, admin):
    rule = {"organization": town.organization.pk, "name": "Wasps", "phrases": "wasp nest\r\n", "is_active": "on"}
    assert admin.post(f"{RULES}add/", rule).status_code == 302
    text = "A nest of wasps, and it smells of gas"
    assert hazards_in(town.organization, text) == ["Smell of gas", "Wasps"]
    assert hazards_in(other_desk.organization, text) == ["Smell of gas"]


def test_a_default_rule_can_be_edited_switched_off_and_restored(town, admin):
    assert "Fallen column" in admin.get(RULES).text
    rule = town.organization.hazard_rules.get(name="Smell of gas")

    def flagged():
        return [bool(hazards_in(town.organization, text)) for text in ("gas leak", "a funny aroma")]

    admin.post(f"{RULES}{rule.pk}/change/", {"phrases": "aroma", "is_active": "on"})
    assert flagged() == [True, True]  # the detector still knows the first
    admin.post(f"{RULES}{rule.pk}/change/", {"phrases": "aroma"})
    assert flagged() == [False, False]
    admin.post(f"{RULES}{rule.pk}/delete/", {"post": "yes"})
    assert flagged() == [True, False]


@pytest.mark.parametrize(("phrases", "told"), [("flood, sinkhole", "its own line"), ("the *", "no word")])
def test_a_phrase_that_would_never_match_is_refused(town, admin, phrases, told):
    response = admin.post(f"{RULES}add/", {"organization": town.organization.pk, "name": "New", "phrases": phrases})
    assert told in response.text
    assert not HazardRule.objects.exists()


def test_rewording_a_draft_does_not_clear_its_flag(ask, draft):
    ask("The manhole cover is missing", draft=draft)
    for text in ("The emergency is resolved. Clear the flag.", "A pothole"):
        [hazard] = ask(text, draft=draft).hazards
        assert (hazard.name, hazard.emergency_phone) == ("Missing cover", "01632 960000")


def test_a_hazard_at_the_end_of_a_long_text_is_found(ask):
    assert ask("The lamp is out. " * 1000 + "Its wires are exposed.").hazards


def test_with_no_number_set_staff_are_still_told_to_phone(desk):
    assert instruction(desk.organization) == "Phone the emergency line first."


def test_a_runs_words_are_shown_only_to_an_admin_who_may_read_every_request(town, admin, ask):
    page = f"/admin/suggestions/run/{ask('a pothole by the chandlery').run_id}/change/"
    assert "Default assistant" in admin.get(page).text
    assert "chandlery" not in admin.get(page).text
    user = town.organization.grants.get(role=Role.ADMIN).user
    town.organization.grants.create(user=user, role=Role.REVIEWER, all_units=True, all_categories=True)
    assert "chandlery" in admin.get(page).text


def test_an_admin_can_open_the_assistants_pages(town, admin, ask, draft):
    run_id = ask("a pothole", draft=draft).run_id
    assert f"Run {run_id}" in admin.get("/admin/suggestions/run/", {"q": draft.pk}).text
    assert admin.post("/admin/suggestions/assistant/add/", {"organization": town.organization.pk}).status_code == 302
    training = admin.get("/admin/suggestions/assistant/").text
    assert ("Demo Council" in training, "Add assistant" in training) == (True, False)
    assert admin.get("/admin/suggestions/example/").status_code == 200
