"""A reviewer's job, in Chromium."""

from collections import Counter
from datetime import timedelta

from playwright.sync_api import expect

from recovery.models import Operation
from tests.support.acts import pass_time
from tests.support.browsing import refresh
from tests.support.desk import FULL_CONTRACT, fresh

PROVES_ABSENCE = FULL_CONTRACT | {"absence_proven_after": 1}


def test_an_outage_from_start_to_finish(desk, visit, monkeypatch):
    monkeypatch.setattr("review.queue.views.ROUND", 1)
    clerk = visit(desk.staff, "/requests/")
    desk.use_contract(PROVES_ABSENCE, pause_after=5)
    desk.sandbox.configure(outage="error_after")  # the first few are stored, and the later ones not
    for number in range(40):
        if number == 3:
            desk.sandbox.configure(outage="gateway_timeout")
        desk.submit()
        desk.work()
    refresh(clerk, notices=True)
    expect(clerk.get_by_text("Sending to highways is paused")).to_be_visible()
    pass_time(desk, desk.time.now() + timedelta(hours=2))
    desk.sandbox.clear_faults()
    desk.run()
    assert Operation.objects.exclude(held_reason="").count() == 5

    page = visit(desk.reviewer, "/review/")
    expect(page.get_by_role("link", name="5 cases from the outage")).to_be_visible()
    page.get_by_role("button", name="Confirm the 3 with a receipt").click()
    page.get_by_role("button", name="Check all again").click()
    expect(page.get_by_text("0 of 2 checked")).to_be_visible()
    desk.work()
    page.get_by_label("Note for each case").fill("The outage lost them.")
    page.get_by_role("button", name="Submit all as new requests").click()
    expect(page.get_by_text("Your decision is recorded on 2 cases.")).to_be_visible()
    expect(page.locator("#unsent")).to_be_empty()
    page.get_by_role("link", name="Back to cases").click()
    expect(page.get_by_text("Nothing needs a reviewer now")).to_be_visible()

    desk.run()
    assert Counter(Counter(stored.payload["asset"] for stored in desk.sandbox.requests()).values()) == {1: 40}
    refresh(clerk, notices=True)
    expect(clerk.get_by_text("is paused")).to_have_count(0)


def test_of_two_reviewers_racing_on_one_case_the_second_is_stopped(desk, visit):
    case = desk.case()
    desk.time.advance(60)
    first, second = (visit(user, f"/review/cases/{case.pk}/") for user in (desk.reviewer, desk.reviewer2))
    second.route("**/*seen=*", lambda route: route.fulfill(status=204))  # its refresh comes too late
    second.get_by_label("Close as not created").check()
    second.get_by_label("Note", exact=True).fill("They could not find it.")
    first.get_by_label("Confirm that it was received").check()
    first.get_by_label("Request number").fill(desk.stored(case)[0].request_id)
    first.get_by_label("Note", exact=True).fill("The depot read it out.")
    first.get_by_role("button", name="Record decision").click()
    expect(first.locator("#state")).to_contain_text("Received as")

    second.get_by_role("button", name="Record decision").click()
    expect(second.get_by_text("This case has changed since you opened it")).to_be_visible()
    expect(second.locator("#state")).to_contain_text("Received as")
    expect(second.get_by_text("They could not find it.")).to_be_visible()
    assert (fresh(case).state, case.events.filter(actor=desk.reviewer2).count()) == ("confirmed", 0)


def test_a_refresh_moves_neither_focus_nor_selection(desk, visit):
    case = desk.case()
    page = visit(desk.reviewer, "/review/")
    tick = page.get_by_label(f"Tick {case.reference}")
    tick.check()
    later = desk.case()
    refresh(page)
    expect(page.get_by_label(f"Tick {later.reference}")).not_to_be_checked()
    expect(tick).to_be_checked()
    expect(tick).to_be_focused()


def test_news_keeps_the_note_and_clears_the_choice(desk, visit):
    case = desk.case()
    page = visit(desk.reviewer, f"/review/cases/{case.pk}/")
    page.get_by_label("Confirm that it was received").check()
    page.get_by_label("Note", exact=True).fill("Half a thought")
    desk.push_receipt(case)
    refresh(page)
    expect(page.get_by_text("a matching receipt is attached")).to_be_visible()
    expect(page.get_by_label("Note", exact=True)).to_have_value("Half a thought")
    expect(page.get_by_label("Note", exact=True)).to_be_focused()
    expect(page.get_by_label("Confirm that it was received")).not_to_be_checked()


def tab_to(page, element):
    for _ in range(60):
        page.keyboard.press("Tab")
        if element.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError("The Tab key never reaches it.")


def test_a_case_can_be_settled_by_keyboard_alone(desk, visit):
    case = desk.case()
    desk.push_receipt(case)
    desk.time.advance(60)
    page = visit(desk.reviewer, "/review/")
    tab_to(page, page.get_by_role("link", name=case.reference))
    page.keyboard.press("Enter")
    page.wait_for_url("**/cases/**")
    tab_to(page, page.get_by_label("Look up again"))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    page.keyboard.type("The receipt matches.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#state")).to_contain_text("Received as")
    assert fresh(case).confirmed_by == "receipt"
