"""A provider that takes e-mail and answers by its link, against a real SMTP server."""

import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse

from intake.requests import phone_script
from portal.doctor import providers as doctor
from recovery import ledger, repairs
from recovery.authority.models import Grant
from recovery.conformance import Options, Specimen
from recovery.errors import NotAllowedNow
from recovery.ledger import answers, erasures, fences, typed_numbers
from recovery.ledger.unit_of_work import locked_entry
from recovery.models import Operation, RepairStatus
from recovery.models.fence import Cause
from recovery.providers import marks
from recovery.providers.email import links
from recovery.rules import contract, payload
from recovery.rules.reasons import Reason
from tests.support import acts
from tests.support.desk import FULL_CONTRACT, fresh
from tests.support.mail import Contractor, email_terms

pytestmark = pytest.mark.slow

DAY = 86400
FILE = 'name = "parks"\nprotocol = "email"\n'
TO = 'to = "jobs@parks.example.org"\n'
NOTE = "That verge belongs to the county."


@pytest.fixture
def parks(desk, mailbox):
    return Contractor(desk, mailbox)


def say(parks, operation, words):
    """Each word is a decision with an optional number, or `wait` for the deadline to pass."""
    for word in words.split():
        decision, _, number = word.partition(":")
        if decision == "wait":
            parks.desk.run(operation)
        else:
            assert parks.says(operation, decision, request_id=number, note=NOTE).status_code == 200
    return fresh(operation)


def outcome(operation):
    is_done = RepairStatus.objects.filter(operation=operation, is_closed=True).exists()
    return operation.state, operation.request_id, operation.held_reason, is_done


@pytest.mark.parametrize(
    ("file", "fault"),
    [
        (FILE, "to: Field required"),
        (FILE + 'to = "a@example.org, b@example.org"', "must be one e-mail address"),
        (FILE + 'to = "a@example.org\\nBcc: b@example.org"', "must be one e-mail address"),
        (FILE + TO + 'url = "https://parks.example.org"', "takes no url"),
        (FILE + TO + "[contract]\nlookup = true", "no lookup and no replay"),
        (FILE + TO + "[budget]\nacknowledge_within = 0", "acknowledge_within"),
        ('name = "x"\nprotocol = "intake-v1"', "url: Field required; write_token_env: Field required"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(file, fault):
    with pytest.raises(contract.InvalidProviderFile, match=fault):
        contract.parse(file.encode())


@pytest.mark.parametrize(
    ("fault", "arrived", "words"),
    [("ok", 1, "E-mailed,"), ("drop_after", 1, "May have been e-mailed,"), ("drop_before", 0, "May have been")],
)
def test_it_goes_once_and_becomes_a_case_without_an_answer(desk, parks, fault, arrived, words):
    job = parks.job(fault)
    assert (job.state, job.status.message.startswith(words)) == ("outcome_unknown", True)
    assert ("e-mailed" in phone_script.sentence(job)) == (fault == "ok")
    assert job.next_action_at == job.attempts.get().claimed_at + timedelta(days=1)
    assert desk.run(job).held_reason == "no_answer"
    assert (parks.mailbox.deliveries, len(parks.messages(job))) == (1, arrived)


@pytest.mark.parametrize("fault", ["no_such_user", "drop_early", "busy"])
def test_a_message_that_was_not_taken_is_not_sent_and_is_tried_again(desk, parks, fault):
    job = parks.job(fault)
    assert (job.state, job.status.dispatch) == ("ready", "not_sent")
    acts.pass_time(desk, desk.time.now() + timedelta(minutes=1))
    assert (fresh(job).emailed, len(parks.messages(job))) == ("yes", 1)


def test_a_message_that_is_refused_for_good_says_why(parks):
    job = parks.job("spam")
    assert (job.state, "554 Message refused" in job.status.message) == ("rejected", True)


def test_with_no_mail_server_nothing_is_sent_and_the_cause_is_named(desk, clerk):
    desk.use_terms(email_terms())
    job = desk.submit()
    desk.work()
    assert (fresh(job).state, fresh(job).may_have_landed) == ("ready", False)
    assert "EMAIL_URL is not set" in clerk.get(reverse("status", args=[job.pk])).text
    assert any("EMAIL_URL is not set" in str(finding) for finding in doctor.all_providers())


def test_a_message_that_is_taken_never_trips_the_breaker_and_ends_a_pause(desk, parks):
    desk.use_terms(email_terms(pause_after=2))
    for _ in range(3):
        parks.job()
    assert (len(parks.mailbox.messages), desk.provider.unknown_streak) == (3, 0)
    waiting = [parks.job("drop_after"), parks.job("drop_after"), parks.job(), parks.job()][2:]
    assert desk.provider.breaker.in_outage
    acts.pass_time(desk, desk.time.now() + timedelta(minutes=1))
    assert ([fresh(job).emailed for job in waiting], desk.provider.probe_at) == (["yes", "yes"], None)


def test_a_persons_words_stay_text(parks):
    words = "Café\r\nBcc: x@example.org\n.\n=?utf-8?q?=0A?= /acknowledge/false [Streetdesk demo CCC-CCC-CCC] <b>{link}"
    job = parks.job(description=words)
    [message] = parks.mailbox.messages
    assert (message["To"], message["Bcc"], "\n" in message["Subject"]) == ("jobs@parks.example.org", None, False)
    assert marks.read(message["Subject"]) == marks.read(message.get_content()) == ("demo", job.reference)
    assert "&lt;b&gt;{link}" in parks.opens(job).text


def test_the_preview_is_the_message_and_sends_nothing(mailbox):
    preview = Specimen(email_terms(), Options()).preview()
    assert ("To: jobs@parks.example.org" in preview, "/acknowledge/" in preview, mailbox.deliveries) == (True, True, 0)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("received", ("confirmed", "", "", False)),
        ("received:P-1 received:p1 received", ("confirmed", "P-1", "", False)),
        ("received received:P-1", ("confirmed", "P-1", "", False)),
        ("done", ("confirmed", "", "", True)),
        ("done received:P-1", ("confirmed", "P-1", "", True)),
        ("received:P-1 received:P-2", ("confirmed", "P-1", "second_request", False)),
        ("not_ours", ("needs_review", "", "not_ours", False)),
        ("not_ours received:P-1", ("needs_review", "", "answer_changed", False)),
        ("done:P-1 not_ours", ("confirmed", "P-1", "not_ours", False)),
        ("wait done:P-1", ("needs_review", "", "answered_late", True)),
    ],
)
def test_answers_in_any_order_and_repeated(parks, reviewer, words, expected):
    job = say(parks, parks.job(), words)
    assert outcome(job) == expected
    assert say(parks, job, words.split()[-1]).revision == job.revision
    assert (NOTE in reviewer.get(reverse("review:case", args=[job.pk])).text) == words.endswith("not_ours")
    assert {one.source for one in job.evidence.exclude(reason="emailed")} == {"link"}


@pytest.mark.parametrize(
    ("words", "decision", "number", "then", "expected"),
    [
        ("wait received:P-1", "confirm", "", "", ("confirmed", "P-1", "", False)),
        ("wait", "confirm", "", "done:P-1", ("confirmed", "P-1", "", True)),
        ("wait", "confirm", "P-1", "received:P-2", ("confirmed", "", "number_wrong", False)),
        ("received:P-1 received:P-2", "confirm", "P-2", "received:P-1", ("confirmed", "P-2", "", False)),
        ("wait received:P-1 received:P-2", "confirm", "P-2", "", ("confirmed", "P-2", "", False)),
        ("received not_ours", "acknowledge", "", "not_ours", ("confirmed", "", "", False)),
        ("not_ours", "confirm", "", "done", ("confirmed", "", "", True)),
        ("not_ours", "not_created", "", "not_ours", ("closed", "", "", False)),
        ("wait", "not_created", "", "received:P-1", ("closed", "", "receipt_after_end", False)),
    ],
)
def test_a_reviewer_can_settle_whatever_was_said(desk, parks, words, decision, number, then, expected):
    job = desk.decide(say(parks, parks.job(), words), decision, request_id=number)
    assert job.held_reason == ""
    assert outcome(say(parks, job, then)) == expected


@pytest.mark.parametrize("words", ["not_ours", "received:P-1 not_ours", "wait received:P-1 not_ours"])
def test_a_job_that_is_not_theirs_can_go_to_another_provider(desk, parks, words):
    job = desk.decide(say(parks, parks.job(), words), "not_created")
    desk.use_contract(FULL_CONTRACT)
    again = desk.run(desk.decide(job, "resubmit").resubmission)
    assert (again.state, len(desk.stored(again))) == ("confirmed", 1)
    assert "The council has closed this request" in parks.opens(job).text


@pytest.mark.parametrize("first_words", ["received:P-1", "wait received:P-1"])
def test_another_jobs_number_is_not_taken_and_the_answer_is_kept(desk, parks, first_words):
    first = say(parks, parks.job(), first_words)
    second = parks.job()
    for _ in range(2):
        assert "another job has it" in parks.says(second, "received", request_id="P-1").text
    assert (fresh(second).held_reason, second.evidence.filter(source="link").count()) == ("request_id_taken", 2)
    assert outcome(say(parks, desk.decide(second, "confirm"), "received:P-2")) == ("confirmed", "P-2", "", False)
    assert fresh(first).revision == first.revision


def test_the_link_alone_opens_the_page_and_opening_changes_nothing(parks):
    job, other = parks.job(), parks.job()
    page, link = parks.opens(job), parks.link(job)
    assert (job.content["description"] in page.text, "openstreetmap.org" in page.text) == (True, True)
    assert (page["Referrer-Policy"], "no-store" in page["Cache-Control"]) == ("no-referrer", True)
    assert ("noindex" in page["X-Robots-Tag"], page.cookies) == (True, {})
    for wrong in (link[:-1], link + "0", link.replace(job.id.hex, other.id.hex), f"/acknowledge/{job.id}"):
        for reply in (Client().get(wrong), Client().post(wrong, {"decision": "received"})):
            assert (reply.status_code, "lamp" in reply.text) == (404, False)
    assert [fresh(one).revision for one in (job, other)] == [job.revision, other.revision]


@pytest.mark.parametrize(
    ("decision", "fields", "status", "words"),
    [
        ("maybe", {}, 400, "Press one of the three buttons"),
        ("not_ours", {"note": " "}, 400, "Say why"),
        ("not_ours", {"note": "x" * 2001}, 400, "at most 2000"),
        ("not_ours", {"note": "x" * 70_000}, 413, "too long"),
        ("received", {"request_id": "1" * 201}, 400, "at most 200"),
        ("received", {"request_id": "P\0"}, 400, "Null characters"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(parks, decision, fields, status, words):
    job = parks.job()
    reply = parks.says(job, decision, **fields)
    assert (reply.status_code, words in reply.text, fresh(job).revision) == (status, True, job.revision)


def test_a_link_cannot_fill_the_history(parks, monkeypatch):
    monkeypatch.setattr(answers, "MOST_ANSWERS", 2)
    job = say(parks, parks.job(), "received:1 received:2")
    assert "too many answers" in parks.says(job, "received", request_id="3").text


@pytest.mark.parametrize(("words", "status"), [("received", 200), ("done", 410), ("not_ours", 410)])
def test_the_link_ends_a_month_after_the_job(desk, parks, words, status):
    job = say(parks, parks.job(), words)
    if job.held_reason:
        desk.decide(job, "not_created")
    desk.time.advance(29 * DAY)
    assert parks.opens(job).status_code == 200
    desk.time.advance(DAY)
    assert (parks.opens(job).status_code, parks.says(job, "done").status_code) == (status, status)


def test_erasure_takes_the_note_and_the_page(desk, parks):
    job = desk.decide(say(parks, parks.job(), "not_ours"), "not_created")
    erasures.erase_text(Operation.objects.all())
    assert (fresh(job).refusal, job.evidence.filter(raw__isnull=False).exists()) == ("", False)
    assert (job.events.filter(note__contains=NOTE).exists(), parks.opens(job).status_code) == (False, 410)


@pytest.mark.parametrize(("words", "status"), [("received:P-1", ""), ("done:P-1", "done")])
def test_nothing_reads_over_the_repair_status(desk, parks, clerk, words, status):
    job = say(parks, parks.job(), words)
    desk.time.advance(DAY)
    repairs.read_due()
    assert (repairs.read(job).status, repairs.read(job).trouble) == (status, "")
    page = clerk.get(reverse("status", args=[job.pk])).text
    assert ("Repair status" in page, "Ask the service now" in page) == (True, False)


def test_photos_are_on_the_page_before_any_answer_and_the_caller_is_not(desk, parks):
    job = acts.submit(desk, acts.draft_with(desk, colours=["red", "blue"], email="caller@example.org"))
    ledger.cancel(access=desk.access(desk.staff), operation=acts.steps_of(job, "attach")[0])
    desk.work()
    page = parks.opens(job).text
    [photo] = re.findall(r'<img src="([^"]+)"', page)
    assert Client().get(photo).getvalue().startswith(b"\xff\xd8")
    headlines = [step.status.headline for step in acts.steps_of(job, "attach")]
    assert headlines == ["Photo cancelled, never sent", "Photo put on the contractor's page"]
    assert ("caller@" in page + str(parks.mailbox.messages[0]), len(parks.mailbox.messages)) == (False, 1)
    say(parks, job, "received:P-1")
    desk.work()
    assert (parks.mailbox.messages[1]["To"], job.reference in parks.mailbox.messages[1].get_content()) == (
        "caller@example.org",
        True,
    )


def test_a_correction_or_a_wish_to_cancel_goes_to_a_reviewer_at_once_and_the_page_warns(desk, parks):
    job = parks.job()
    assert acts.correct(desk, job, as_note=True).held_reason == "not_offered"
    ledger.cancel(access=desk.access(desk.staff), operation=job)
    desk.work()
    page = parks.opens(job).text
    assert (fresh(job).held_reason, "has a correction" in page, "asked to cancel" in page) == (
        "cancel_requested",
        True,
        True,
    )


@pytest.mark.parametrize("words", ["", "wait"])
def test_a_reviewer_sends_the_same_message_again_once(desk, parks, words):
    job = say(parks, parks.job(), words)
    body = {"revision": job.revision, "decision": "resend", "note": "They never had it."}
    replies = [desk.api("POST", f"/cases/{job.pk}/resolve", body, user=desk.reviewer) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [200, 409]
    [call] = desk.claim()
    assert (job.attempts.last().requested_by, len(parks.messages(job))) == (desk.reviewer, 1)
    desk.finish([call])
    assert (fresh(job).state, fresh(job).held_reason) == ("outcome_unknown", "")
    assert job.events.filter(reason="resent").count() == 1
    assert desk.run(job).held_reason == "no_answer"
    first, second = parks.messages(job)
    assert first.as_bytes() == second.as_bytes()
    assert str(job.id) in first["Message-ID"]


@pytest.mark.parametrize(
    ("trouble", "held"),
    [
        (lambda desk, *_: Grant.objects.filter(user=desk.reviewer).delete(), "resend_forbidden"),
        (lambda desk, _, job: ledger.cancel(access=desk.access(desk.staff), operation=job), "cancel_requested"),
        (lambda desk, *_: desk.provider.switches.update(sending=False), "sending_off"),
        (lambda desk, *_: desk.provider.switches.update(replay=False), "replay_off"),
        (lambda desk, *_: desk.time.advance(DAY), "approval_expired"),
        (lambda *_: fences.raise_fence(Cause.DECLARED), "restored"),
        (lambda _, parks, job: parks.mailbox.faults.append("no_such_user"), "resend_failed"),
        (lambda _, parks, job: say(parks, job, "not_ours"), "not_ours"),
        (lambda _, parks, job: say(parks, job, "received"), ""),
    ],
)
def test_sending_again_is_checked_like_any_write(desk, parks, trouble, held):
    job = desk.decide(desk.run(parks.job()), "resend")
    trouble(desk, parks, job)
    assert (desk.run(job).held_reason, len(parks.messages(job))) == (held, 1)


def test_only_an_unanswered_email_can_be_sent_again(desk, mailbox):
    by_http = desk.case()
    parks = Contractor(desk, mailbox)
    for job in (by_http, say(parks, parks.job(), "not_ours"), say(parks, parks.job(), "wait received")):
        with pytest.raises(NotAllowedNow):
            desk.decide(job, "resend")


def test_behind_the_fence_an_answer_is_kept_and_nothing_is_sent(desk, parks):
    job = parks.job()
    fences.raise_fence(Cause.DECLARED)
    with pytest.raises(NotAllowedNow, match="fence"):
        desk.decide(job, "resend")
    job = say(parks, job, "received:P-1")
    assert (job.held_reason, job.receipt_ids) == ("restored", ["P-1"])
    forgotten = Client().post(links.to_page(payload.successor_id(job.id)), {"decision": "received"})
    assert (forgotten.status_code, "has recorded no answer" in forgotten.text) == (404, True)


def test_the_audit_and_the_providers_page_say_what_it_offers(desk, parks, compare, reviewer):
    job = say(parks, parks.job(), "received:P-1")
    assert (compare().has_listing, fresh(job).revision) == (False, job.revision)
    assert "With no answer in 24 hours" in reviewer.get(reverse("review:providers")).text


def test_an_address_that_is_refused_again_and_again_goes_to_a_reviewer(desk, parks):
    job = desk.run(parks.job(*["no_such_user"] * 9))
    assert (job.held_reason, parks.mailbox.deliveries) == ("no_mailbox", 3)
    parks.mailbox.faults.clear()
    desk.decide(job, "resubmit")
    desk.work()
    assert len(parks.mailbox.messages) == 1


def test_done_outlasts_a_typed_number_that_the_contractor_corrects(desk, parks):
    job = desk.decide(say(parks, parks.job(), "wait"), "confirm", request_id="123")
    job = say(parks, job, "done:J-123")
    with locked_entry(job) as entry:
        typed_numbers.take_back(entry)
        entry.hold(Reason.NUMBER_WRONG)
    assert fresh(job).repair.stage == "fixed"


def test_done_can_be_taken_back(parks):
    job = say(parks, parks.job(), "done received")
    page = parks.opens(job).text
    assert "not done after all" in page
    assert ("Save the job number" in page, "We have this job" in page) == (True, False)
    assert Client().post(parks.link(job), {"reopen": ""}).status_code == 200
    assert (fresh(job).answer, fresh(job).listing.stage) == ("received", "open")
    assert say(parks, job, "done").listing.stage == "fixed"
