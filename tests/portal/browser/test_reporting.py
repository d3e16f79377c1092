"""A clerk's job, in Chromium."""

from django.conf import global_settings
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from intake.drafts import drafts
from intake.models import Category, Draft
from portal.demo import catalogue
from recovery.models import Operation
from tests.support.acts import picture
from tests.support.browsing import sign_in
from tests.support.desk import FULL_CONTRACT, PASSWORD
from tests.support.stack import PATIENCE

WHAT = "What is wrong, and where?"


def photo(colour):
    return {"name": f"{colour}.jpg", "mimeType": "image/jpeg", "buffer": picture(colour).read()}


def saved(page):
    expect(page.locator("#saved")).to_contain_text("Draft saved")


def test_a_lost_reply_becomes_one_confirmed_request(stack, desk, page, settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS  # the web server's process has the real ones
    desk.staff.set_password(PASSWORD)
    desk.staff.save()
    Category.objects.all().delete()
    catalogue.load(desk.organization)
    desk.use_contract(FULL_CONTRACT, recovery_window=60)
    desk.sandbox.script("TR-0241", "drop_after")
    stack.start()
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(stack.web().url)
    sign_in(page, desk.staff)

    page.get_by_label(WHAT).fill("A low branch hangs across the pavement")
    page.get_by_label("Find the asset").fill("tr 241")
    page.get_by_role("radio", name="TR-0241").check()
    page.get_by_label("Category").select_option("tree")
    page.get_by_role("button", name="Check before sending").click()
    page.get_by_role("button", name="Submit request").click()

    expect(page.locator("#state")).to_contain_text("Received as")
    [stored] = desk.sandbox.requests()
    expect(page.locator("#state")).to_have_text(f"Received as {stored.request_id}")
    expect(page.locator(".timeline")).to_contain_text("The connection ended without a full reply.")


def test_the_job_can_be_done_on_a_phone_without_javascript(desk, visit, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    asset = desk.asset(street="Quince Lane")
    page = visit(desk.staff, java_script_enabled=False, viewport={"width": 360, "height": 640})
    page.get_by_label(WHAT).fill("It is dark here.")
    page.get_by_label("Find the asset").fill("quince")
    page.keyboard.press("Enter")
    page.get_by_role("radio", name=asset.reference).check()
    page.get_by_label("Category").select_option("streetlight")
    page.get_by_role("button", name="Check before sending").click()
    page.get_by_label("Add photos").set_input_files(photo("red"))
    page.get_by_role("button", name="Add the chosen photos").click()
    expect(page.get_by_role("img", name="Photo 1")).to_be_visible()
    page.get_by_label("Add photos").set_input_files(photo("blue"))  # and the button is forgotten
    page.get_by_role("button", name="Submit request").click()
    expect(page.get_by_text("Nothing was submitted yet")).to_be_visible()
    page.get_by_role("button", name="Submit request").click()
    expect(page.locator("#state")).to_have_text("Not sent yet")
    request = Operation.objects.get(action="create")
    assert (request.asset, request.steps.count()) == (asset.reference, 2)


def test_suggestions_follow_the_typing_and_yield_to_the_clerk(desk, visit):
    first, second = desk.asset(), desk.asset()
    page = visit(desk.staff)
    page.get_by_label(WHAT).fill(f"street light {first.reference} is out")
    expect(page.get_by_role("radio", name=first.reference)).to_be_checked()
    expect(page.get_by_label("Category")).to_have_value("streetlight")
    expect(page.get_by_label(WHAT)).to_be_focused()

    page.get_by_role("button", name="Pothole").click()
    page.get_by_label(WHAT).fill(f"street light {second.reference} has exposed wires")
    expect(page.get_by_role("radio", name=second.reference)).to_be_checked()
    expect(page.locator("#hazards")).to_contain_text("Phone the emergency line")
    expect(page.get_by_label("Category")).to_have_value("pothole")


def test_a_lost_signal_loses_nothing(desk, visit):
    page = visit(desk.staff)
    page.context.set_offline(True)
    page.get_by_label(WHAT).fill("Typed in a tunnel")
    page.get_by_role("button", name="Check before sending").click()
    expect(page.locator("#offline")).to_be_visible()
    page.route("**/autosave/", lambda route: route.fulfill(status=429), times=1)  # that is not "saved" either
    page.context.set_offline(False)
    saved(page)
    expect(page.locator("#offline")).to_be_hidden()
    assert Draft.objects.get().description == "Typed in a tunnel"


def test_an_expired_session_loses_nothing(desk, visit):
    page = visit(desk.staff)
    Session.objects.all().delete()
    page.get_by_label(WHAT).fill("Typed after lunch")
    page.get_by_role("link", name="Sign in again").click()
    sign_in(page, desk.staff)
    expect(page.get_by_label(WHAT)).to_have_value("Typed after lunch")
    assert Draft.objects.get().description == "Typed after lunch"
    assert page.evaluate("localStorage.length") == 0


def test_the_phones_position_finds_the_assets_near_it(desk, visit):
    near = desk.asset(latitude=52.2001, longitude=0.12)
    page = visit(desk.staff, geolocation={"latitude": 52.2, "longitude": 0.12}, permissions=["geolocation"])
    page.get_by_text("The asset is not known", exact=True).click()
    page.get_by_role("button", name="Use this device's position").click()
    expect(page.get_by_role("radio", name=near.reference)).to_be_visible()
    assert (Draft.objects.get().latitude, Draft.objects.get().longitude) == (52.2, 0.12)


def test_text_that_is_too_long_to_save_outlasts_a_reload(desk, visit):
    page, text = visit(desk.staff), "lamp " * 5000 + "out"
    page.get_by_label(WHAT).fill(text)
    expect(page.locator("#saved")).to_contain_text("Not saved")
    assert page.evaluate("localStorage.length") == 1
    page.reload()
    expect(page.get_by_role("link", name="It has 25,003.")).to_be_visible()
    assert page.get_by_label(WHAT).input_value() == text
    page.get_by_label(WHAT).fill("Cut down")
    saved(page)
    assert (Draft.objects.get().description, page.evaluate("localStorage.length")) == ("Cut down", 0)


def test_text_typed_into_a_draft_that_has_ended_is_kept_until_it_has_a_new_one(desk, visit):
    page = visit(desk.staff)
    page.get_by_label(WHAT).fill("First words")
    saved(page)
    drafts.discard(access=desk.access(desk.staff), draft_id=Draft.objects.get().pk)
    page.get_by_label(WHAT).fill("Later words")
    expect(page.locator("#saved")).to_contain_text("Not saved")
    assert page.evaluate("localStorage.length") == 1
    page.get_by_role("button", name="Check before sending").click()
    expect(page.get_by_text("is now a new draft")).to_be_visible()
    assert (Draft.objects.get(state=Draft.OPEN).description, page.evaluate("localStorage.length")) == ("Later words", 0)


def test_a_status_page_slows_down_in_place_and_still_hears_news(desk, visit):
    operation = desk.submit()
    page = visit(desk.staff, f"/requests/{operation.pk}/")
    heading = page.locator("#state").element_handle()
    desk.time.advance(20)
    expect(page.locator("#poll")).to_have_attribute("hx-trigger", "every 3s, refresh")
    assert heading.evaluate("heading => heading.isConnected")
    desk.work()
    expect(page.locator("#state")).to_contain_text("Received as")
    expect(page.locator("#poll")).to_have_count(1)


def test_a_status_page_rests_while_its_text_is_selected(desk, visit):
    operation = desk.submit()
    page = visit(desk.staff, f"/requests/{operation.pk}/")
    page.get_by_role("heading", level=1).select_text()
    is_held_back = """() => new Promise((done) =>
        document.addEventListener("htmx:beforeRequest", (event) => done(event.defaultPrevented)))"""
    assert page.evaluate(is_held_back)
    page.evaluate("getSelection().removeAllRanges()")
    assert not page.evaluate(is_held_back)
