"""Starting an audit: from the command line, from the console and on schedule."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from portal import scheduler
from recovery import audit, queries, registry
from recovery.authority.models import Role
from review.audit import runs
from review.audit.models import Run
from tests.support.desk import FULL_CONTRACT, fresh, sandbox_terms

DAY = 86400


def command(*arguments):
    out = StringIO()
    try:
        call_command("audit", "--org", "demo", *arguments, stdout=out)
    except CommandError as error:
        return error.returncode, f"{out.getvalue()}{error}"
    return 0, out.getvalue()


def doubled(desk, **options):
    operation = desk.settled(**options)
    return operation, desk.sandbox.duplicate(operation.request_id).request_id


def test_the_command_exits_with_1_on_a_discrepancy_and_names_the_request_ids(desk):
    fine = desk.settled()
    assert command()[0] == 0
    operation, second = doubled(desk)
    status, text = command()
    assert (status, fine.request_id in text) == (1, False)
    assert f"{operation.reference} ({operation.request_id}, {second})" in text


def test_an_audit_that_could_not_compare_is_not_a_clean_one(desk):
    operation = desk.settled()
    desk.sandbox.configure(outage="error_before")
    status, text = command()
    assert (status, "Not fully compared" in text, fresh(operation).held_reason) == (2, True, "")


def test_a_second_provider_without_a_listing_is_a_note(desk):
    registry.register(terms=sandbox_terms(desk.sandbox, {"listing": False}, "parks"), organization=desk.organization)
    status, text = command()
    assert (status, "parks: This service offers no list" in text) == (0, True)
    assert ("highways: 0 of" in text, "parks: 0 of" in text) == (True, False)


@pytest.mark.parametrize("period", [("--days", "0"), ("--days", "9" * 30), ("--since", "2999-01-01")])
def test_an_impossible_period_is_refused(desk, period):
    assert "The period must be" in command(*period)[1]


def test_a_mistyped_organization_is_not_a_discrepancy(desk):
    assert command("--org", "dmeo")[0] == 2


def test_a_reviewer_starts_an_audit_and_reads_what_it_found(desk):
    operation, second = doubled(desk)
    browser = desk.browser(desk.reviewer)
    address = browser.post("/review/audit/", {"days": 7}).url
    assert "Waiting to start" in browser.get(address).text
    assert "under way already" in browser.post("/review/audit/", {"days": 7}, follow=True).text
    assert "HX-Refresh" not in browser.get(address, headers={"HX-Request": "true"})
    runs.run_due()
    assert browser.get(address, headers={"HX-Request": "true"})["HX-Refresh"]
    page = browser.get(address).text
    assert all(words in page for words in ("1 discrepancy", operation.reference, second, "Opened by this audit"))
    assert Run.objects.count() == 1


def test_only_reviewers_see_audits_and_only_what_their_grants_cover(desk, other_desk):
    operation, _ = doubled(desk)
    command()
    address = f"/review/audit/{Run.objects.get().pk}/"
    assert desk.browser(desk.staff).post("/review/audit/", {"days": 7}).status_code == 403
    assert other_desk.browser(other_desk.reviewer).get(address).status_code == 404
    roads = desk.person("roads", Role.REVIEWER, all_categories=False, categories=["pothole"])
    page = desk.browser(roads).get(address).text
    assert (operation.reference in page, "1 is not shown" in page) == (False, True)


def test_the_schedule_audits_once_a_day(desk, other_desk):
    assert runs.run_due in scheduler.JOBS
    operation, _ = doubled(desk)
    counts = []
    for seconds in (0, DAY + 1, DAY / 2, DAY / 2 + 60):
        desk.time.advance(seconds)
        runs.run_due()
        counts.append(Run.objects.count())
    assert (counts, fresh(operation).held_reason) == ([0, 1, 1, 2], "second_request")


def test_after_a_gap_the_schedule_reaches_back_past_the_last_whole_audit(desk):
    desk.settled()
    for days in (2, 20):
        desk.time.advance(days * DAY)
        runs.run_due()
    later, earlier = Run.objects.all()
    assert later.since == earlier.created_at - timedelta(days=7)


def test_days_that_no_scheduled_audit_could_read_are_made_up(desk):
    operation, _ = doubled(desk)
    for days, outage in ((2, "error_before"), (9, "error_before"), (9, None)):
        desk.sandbox.configure(outage=outage)
        desk.time.advance(days * DAY)
        runs.run_due()
    assert fresh(operation).held_reason == "second_request"


def test_the_schedule_finds_a_missing_request_after_a_delay_longer_than_its_period(desk):
    desk.use_contract(FULL_CONTRACT | {"listed_after": 20 * DAY})
    operation = desk.settled()
    desk.sandbox.remove(operation.request_id)
    reasons = []
    for days in (2, 17, 2):
        desk.time.advance(days * DAY)
        runs.run_due()
        reasons.append(fresh(operation).held_reason)
    assert reasons == ["", "", "missing_at_provider"]


def test_the_schedule_checks_an_old_case_once_a_reviewer_has_settled_it(desk):
    operation = desk.case(stored=False)
    desk.time.advance(30 * DAY)
    runs.run_due()
    desk.decide(operation, "not_created")
    desk.sandbox.plant(**operation.content, created_at=operation.created_at)
    desk.time.advance(DAY + 60)
    runs.run_due()
    assert fresh(operation).held_reason == "receipt_after_end"


def test_an_audit_whose_scheduler_died_is_marked_and_blocks_no_other(desk):
    access = desk.access(desk.reviewer)
    dead = runs.request(access=access, days=1)
    Run.objects.update(alive_at=desk.time.now())
    desk.time.advance(3600)
    runs.run_due()
    assert Run.objects.get(pk=dead.pk).headline == "Not everything was compared"
    assert runs.request(access=access, days=1) != dead


def test_a_fault_ends_the_run_and_is_not_shown_as_clean(desk, monkeypatch):
    monkeypatch.setattr(audit, "compare", lambda **_: 1 / 0)
    assert command()[0] == 2
    assert Run.objects.get().ended_at


def test_a_reviewer_of_a_part_starts_no_audit_and_reads_no_record_that_is_nobodys(desk):
    run = runs.request(access=desk.access(desk.reviewer), days=1)
    request = desk.settled()
    desk.push_receipt(request, operation_id="00000000-0000-0000-0000-000000000001")
    run.findings.create(kind=next(iter(audit.Kind)), request_ids=["SR-404"], is_new=True)
    local = desk.person("local", Role.REVIEWER, all_units=False, units=[desk.unit.code])
    for user, is_whole in ((desk.reviewer, True), (local, False)):
        browser = desk.browser(user)
        assert ("Start an audit" in browser.get(reverse("audit")).text) == is_whole
        assert browser.post(reverse("audit"), {"days": 7}).status_code == (302 if is_whole else 403)
        assert queries.unmatched_receipts(desk.access(user)).exists() == is_whole
        assert browser.get(reverse("audit-run", args=[run.pk])).context["hidden"] == (not is_whole)
