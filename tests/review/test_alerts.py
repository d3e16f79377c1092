"""Alerts, through a real mail server."""

import email
import email.policy
import time

import pytest
from aiosmtpd.controller import Controller

from portal.local.system import HOST, free_port
from recovery.authority.models import Grant, Role
from recovery.models import Outage
from recovery.worker import heartbeats
from recovery.worker.models import Kind
from review import alerts
from tests.support.desk import FULL_CONTRACT
from tests.support.pages import words

pytestmark = pytest.mark.slow

HOUR = 3600
REVIEWERS = ["reviewer2@example.org", "reviewer@example.org"]


class Inbox:
    def __init__(self):
        self.messages = []

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def take(self):
        """Runs the alerts twice, as two schedulers would, and gives what came."""
        alerts.send_due(), alerts.send_due()
        taken, self.messages = sorted(self.messages, key=lambda message: message["To"]), []
        return taken


@pytest.fixture
def inbox(desk, settings, monkeypatch):
    monkeypatch.setattr(alerts, "_started", time.monotonic())
    inbox = Inbox()
    server = Controller(inbox, hostname=HOST, port=free_port(), ready_timeout=30)
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = HOST, server.port
    yield inbox
    server.stop()


def start_outage(desk):
    desk.use_contract(FULL_CONTRACT, pause_after=1)
    desk.submit("gateway_timeout")
    desk.work()


def test_an_outage_is_told_once_and_not_again_as_a_backlog(desk, inbox, monkeypatch):
    monkeypatch.setattr(alerts, "BACKLOG", 2)
    start_outage(desk)
    desk.submit(), desk.submit()
    told = [(message["To"], message["Subject"]) for message in inbox.take()]
    assert told == [(address, "Streetdesk: sending to highways is paused") for address in REVIEWERS]


def test_without_a_mail_server_an_alert_is_one_line_in_the_log(desk, settings, monkeypatch, caplog):
    monkeypatch.setattr(alerts, "_started", time.monotonic())
    settings.EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
    start_outage(desk)
    alerts.send_due(), alerts.send_due()
    logged = [(line.alert, line.organization) for line in caplog.records if line.name == alerts.__name__]
    assert logged == [("outage", desk.organization.slug)]


def test_a_provider_that_comes_and_goes_is_one_outage_until_it_has_been_quiet(desk, inbox):
    told = []
    for calm in (60, HOUR, 0):
        start_outage(desk)
        told.append(bool(inbox.take()))
        desk.run()
        desk.time.advance(calm)
    assert (told, Outage.objects.count()) == ([True, False, True], 3)


def test_a_provider_that_takes_nothing_is_told_once_and_shown(desk, inbox, reviewer):
    desk.sandbox.configure(outage="busy")
    desk.submit()
    told = []
    for _ in range(4):
        desk.work()
        told.append([message["Subject"] for message in inbox.take()])
        desk.time.advance(600)
    assert told == [[], [], ["Streetdesk: highways is not taking requests"] * 2, []]
    assert "A request was turned away" in words(reviewer.get("/review/providers/"))
    desk.sandbox.clear_faults()
    desk.run()
    assert "No outage" in words(reviewer.get("/review/providers/"))


def test_admins_hear_of_an_overdue_case_that_only_its_author_reviews(desk, inbox):
    Grant.objects.filter(role=Role.REVIEWER).update(is_active=False)
    desk.person("admin", Role.ADMIN)
    desk.case(user=desk.person("both", Role.STAFF, Role.REVIEWER))
    desk.time.advance(4 * HOUR)
    assert [message["To"] for message in inbox.take()] == ["admin@example.org"]


def test_an_alert_waits_while_the_mail_server_is_away(desk, inbox, settings):
    start_outage(desk)
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    with pytest.raises(ConnectionRefusedError):
        alerts.send_due()
    settings.EMAIL_PORT = port
    assert len(inbox.take()) == len(REVIEWERS)


def test_each_overdue_case_is_listed_once(desk, inbox):
    first, second = desk.case(), desk.case()
    assert inbox.take() == []
    desk.time.advance(4 * HOUR)
    third = desk.case()
    body = inbox.take()[0].get_content()
    assert [case.reference in body for case in (first, second, third)] == [True, True, False]
    desk.time.advance(4 * HOUR)
    body = inbox.take()[0].get_content()
    assert [case.reference in body for case in (first, second, third)] == [False, False, True]


def test_a_backlog_is_told_when_it_doubles_or_comes_back(desk, inbox, monkeypatch):
    monkeypatch.setattr(alerts, "BACKLOG", 2)
    told = []
    for _ in range(4):
        desk.submit()
        told.append(bool(inbox.take()))
    assert told == [False, True, False, True]
    desk.run()
    assert inbox.take() == []
    desk.submit(), desk.submit()
    assert inbox.take()[0]["Subject"] == "Streetdesk: the backlog has grown to 2"


def test_a_silent_worker_is_told_once_for_each_silence(desk, inbox, monkeypatch):
    assert inbox.take() == []  # the scheduler has only just started
    monkeypatch.setattr(alerts, "_started", time.monotonic() - HOUR)
    for _ in range(2):
        heartbeats.beat(Kind.WORKER)
        assert inbox.take() == []
        desk.time.advance(180)
        assert [message["Subject"] for message in inbox.take()] == ["Streetdesk: no worker is running"] * 2


def test_the_author_hears_when_a_held_request_is_settled(desk, inbox):
    desk.settled()
    case = desk.case()
    assert inbox.take() == []
    confirmed = desk.decide(case, "confirm", request_id=desk.stored(case)[0].request_id)
    [message] = inbox.take()
    assert message["To"] == "staff@example.org"
    assert f"Received as {confirmed.request_id}" in message.get_content()


def test_an_unmatched_receipt_is_told_once_it_is_overdue(desk, inbox):
    desk.push_receipt(desk.settled(), operation_id="not-ours", request_id="SR-STRAY")
    assert inbox.take() == []
    desk.time.advance(4 * HOUR)
    desk.person("local", Role.REVIEWER, all_units=False, units=[desk.unit.code])  # whose list would be empty
    told = [(message["To"], message["Subject"]) for message in inbox.take()]
    assert told == [(address, "Streetdesk: 1 unmatched receipt is overdue") for address in REVIEWERS]
    assert inbox.take() == []
