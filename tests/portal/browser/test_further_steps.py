"""In Chromium, with a real web server, worker and scheduler."""

from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.test import Client
from django.urls import reverse
from playwright.sync_api import expect

from recovery.models import Operation
from tests.support import acts
from tests.support.desk import FULL_CONTRACT, fresh, reaches
from tests.support.stack import PATIENCE

STANDARDS = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}


@pytest.fixture
def site(stack, desk, settings):
    desk.use_contract(FULL_CONTRACT, recovery_window=30)
    files = {"STREETDESK_FILES": str(settings.MEDIA_ROOT)}
    stack.start(**files)
    expect.set_options(timeout=PATIENCE * 1000)
    return stack.web(**files).url


def sign_in(page, site, user, path):
    client = Client()
    client.force_login(user)
    name = f"streetdesk_session{urlsplit(site).port}"
    page.context.add_cookies([{"name": name, "value": client.session.session_key, "url": site}])
    page.goto(site + path)


def is_usable_on_a_phone(page):
    page.wait_for_load_state()
    page.set_viewport_size({"width": 390, "height": 800})
    assert Axe().run(page, options=STANDARDS).response["violations"] == []
    return page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_duplicate_goes_from_the_audit_to_its_confirmed_withdrawal(page, site, desk):
    request = reaches(desk.submit(), "confirmed")
    second = desk.sandbox.duplicate(request.request_id).request_id

    sign_in(page, site, desk.reviewer, reverse("audit"))
    page.get_by_role("button", name="Start an audit").click()
    expect(page.get_by_role("link", name=request.reference)).to_be_visible()
    page.get_by_role("link", name=request.reference).click()
    page.get_by_role("link", name="Propose a withdrawal").click()
    expect(page.get_by_label(second)).to_be_checked()
    expect(page.get_by_text("“open”")).to_have_count(2)
    assert is_usable_on_a_phone(page)
    page.get_by_label("Why should it be withdrawn?").fill("The service made it twice.")
    page.get_by_role("button", name="Propose the withdrawal").click()
    expect(page.get_by_text(f"Withdrawal of {second} proposed, not sent")).to_be_visible()
    desk.sandbox.script(f"/requests/{second}/withdrawals", "drop_after")

    sign_in(page, site, desk.reviewer2, reverse("review:queue"))
    page.get_by_role("link", name=request.reference).click()
    page.get_by_role("link", name="Review the proposal").click()
    expect(page.get_by_role("heading", name="What a withdrawal will not undo")).to_be_visible()
    assert is_usable_on_a_phone(page)
    page.get_by_role("button", name=f"Approve, and withdraw {second}").click()
    expect(page.get_by_role("heading", name=f"Withdrawal of {second} confirmed by the service")).to_be_visible()
    assert fresh(request).held_reason == "withdrawn"
    assert is_usable_on_a_phone(page)
    page.get_by_role("radio", name="Acknowledge").check()
    page.locator("#id_note").fill("The first request stands.")
    page.get_by_role("button", name="Record decision").click()
    expect(page.get_by_text("Recorded.")).to_be_visible()

    assert fresh(request).held_reason == ""
    assert [(one.status, len(one.withdrawals)) for one in desk.sandbox.requests()] == [("open", 0), ("withdrawn", 1)]
    assert [attempt.outcome for attempt in request.steps.get().attempts.all()] == ["unknown", "receipt"]


def test_a_clerk_sends_photos_and_a_correction_that_a_reviewer_must_approve_anew(page, site, desk):
    draft = acts.draft_with(desk)
    sign_in(page, site, desk.staff, reverse("check", args=[draft.pk]))
    uploads = [acts.picture(colour) for colour in ("red", "blue")]
    files = [{"name": one.name, "mimeType": "image/jpeg", "buffer": one.read()} for one in uploads]
    page.get_by_label("Add photos").set_input_files(files)
    expect(page.get_by_role("img", name="Photo 2 of the problem")).to_have_js_property("naturalWidth", 64)
    assert is_usable_on_a_phone(page)
    desk.sandbox.script("/attachments", "invalid")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("heading", name="1 of 2 photos not confirmed")).to_be_visible()
    expect(page.get_by_role("button", name="Send only this photo again")).to_be_visible()
    assert is_usable_on_a_phone(page)
    page.get_by_role("button", name="Send only this photo again").click()
    expect(page.get_by_role("heading", name="Photo attached")).to_have_count(2)

    [stored] = desk.sandbox.requests()
    page.get_by_role("link", name="Correct the asset").click()
    page.get_by_label("What is wrong").fill("The column has fallen.")
    assert is_usable_on_a_phone(page)
    desk.sandbox.bump_version(stored.request_id)
    page.get_by_role("button", name="Submit the correction").click()
    expect(page.get_by_role("heading", name="Correction with the duty reviewer")).to_be_visible()

    step = Operation.objects.get(action="amend")
    sign_in(page, site, desk.reviewer, reverse("review:case", args=[step.pk]))
    assert is_usable_on_a_phone(page)
    page.get_by_role("link", name="Compare the versions").click()
    page.get_by_label("Why does the correction still apply?").fill("Only its status changed.")
    assert is_usable_on_a_phone(page)
    page.get_by_role("button", name="Approve it for version 2").click()
    expect(page.get_by_role("heading", name=f"Correction received for {stored.request_id}")).to_be_visible()
    [stored] = desk.sandbox.requests()
    assert (len(stored.attachments), len(stored.amendments)) == (2, 1)
