import json
import logging
import math
import re
from pathlib import Path

import pytest
from django.db import IntegrityError, connection, transaction
from prometheus_client.parser import text_string_to_metric_families

from portal import scheduler
from portal.monitoring import logs, views
from recovery import tasks
from recovery.authority.models import Organization
from recovery.ledger import fences
from recovery.models.fence import Cause
from recovery.worker import heartbeats
from tests.support.desk import marker


@pytest.fixture
def scrape(client, settings):
    settings.METRICS_TOKENS = ["old", "new"]

    def value(name, **labels):
        families = text_string_to_metric_families(client.get("/metrics", headers={"Authorization": "Bearer new"}).text)
        samples = [sample for family in families for sample in family.samples if sample.name == f"streetdesk_{name}"]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items()) if samples else None

    return value


@pytest.fixture
def lines(caplog):
    caplog.handler.setFormatter(logs.Formatter())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


@pytest.mark.parametrize("path", ["/livez", "/readyz", "/healthz"])
def test_probes_answer_on_any_host_name_and_while_fenced(desk, client, settings, path):
    settings.SECURE_SSL_REDIRECT = True
    fences.raise_fence(Cause.DECLARED)
    assert client.get(path, HTTP_HOST="192.0.2.9:8000").status_code == 200


def test_a_database_that_lacks_a_migration_is_not_ready(db, client, monkeypatch):
    monkeypatch.setattr(views, "_migrated", False)
    connection.cursor().execute("DELETE FROM django_migrations WHERE app = 'heartbeats'")
    assert "streetdesk migrate" in client.get("/readyz").text
    assert client.get("/livez").status_code == 200


def test_metrics_need_one_of_their_tokens(db, client, settings):
    def status(token):
        return client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).status_code

    assert status("") == 404
    settings.METRICS_TOKENS = ["old", "new"]
    assert [status(token) for token in ("", "wröng", "old", "new")] == [401, 401, 200, 200]


def test_metrics_follow_the_backlog(desk, scrape):
    desk.case()
    desk.submit()
    desk.time.advance(5 * 3600)
    assert scrape("backlog_operations", state="ready") == scrape("backlog_operations", state="needs_review") == 1
    assert scrape("backlog_oldest_seconds", state="ready") == pytest.approx(5 * 3600, abs=60)
    assert scrape("sweep_lag_seconds") == pytest.approx(5 * 3600, abs=60)
    assert scrape("cases") == scrape("cases_overdue") == 1

    desk.work()
    assert scrape("backlog_operations", state="ready") == scrape("sweep_lag_seconds") == 0
    assert scrape("time_to_outcome_seconds_bucket", le="14400.0") == 0
    assert scrape("time_to_outcome_seconds_bucket", le="+Inf") == 1


def test_metrics_show_the_breaker_and_the_fence(desk, scrape):
    assert scrape("breaker_open") == scrape("fenced") == 0
    desk.use_contract({}, pause_after=1)
    desk.submit("drop_before")
    desk.work()
    fences.raise_fence(Cause.DECLARED)
    assert scrape("breaker_open") == scrape("fenced") == 1


def test_metrics_show_how_long_sweeps_and_workers_have_been_silent(desk, scrape, monkeypatch):
    assert scrape("heartbeat_age_seconds", kind="worker") == math.inf
    monkeypatch.setattr(heartbeats, "_next_beat", 0)
    scheduler.sweep()
    desk.time.advance(1000)
    tasks.heartbeat()
    assert scrape("heartbeat_age_seconds", kind="worker") < 1000 < scrape("heartbeat_age_seconds", kind="sweep")


def test_the_example_alerts_use_metrics_that_exist(desk, scrape):
    names = set(re.findall(r"streetdesk_(\w+)", (Path(__file__).parents[3] / "deploy/alerts.yml").read_text()))
    assert names
    assert [name for name in names if scrape(name) is None] == []


def test_the_log_explains_an_operation_without_its_words_or_secrets(desk, lines, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        operation = desk.settled("drop_after")
    last = [line for line in lines() if line.get("operation_id") == str(operation.id)][-1]
    assert last["transition"] == "outcome_unknown>confirmed"
    assert last["request_id"] == operation.request_id
    assert all(last[name] for name in ("attempt_id", "policy_version", "reason", "time", "level"))
    for private in (marker(operation), *desk.sandbox.env.values()):
        assert private not in str(lines())


def test_an_error_is_logged_by_type_and_place_without_the_row_that_it_quotes(db, lines):
    private = "callers-words"
    try:
        with transaction.atomic():
            Organization.objects.bulk_create([Organization(slug=private), Organization(slug=private)])
    except IntegrityError as error:
        logging.getLogger("any").exception("Failed")
        logging.getLogger("celery").error("Task raised %(exc)s", {"exc": repr(error)}, extra={"data": private})
    assert "UniqueViolation on authority_organization_slug_key" in lines()[0]["error"]
    assert private not in str(lines())


def test_a_password_link_and_a_query_string_stay_out_of_the_log(db, client, lines):
    client.put("/accounts/password/reset/key/1-private", QUERY_STRING="q=private%00")
    client.get("/nowhere?q=private")
    assert len(lines()) == 2
    assert "private" not in str(lines())
