import hashlib
import socket
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from sandbox.client import SandboxError, running
from tests.support.sandbox_callers import Intake, follow_up, payload


def test_calls_tell_one_operations_story_in_order(sandbox, intake):
    sandbox.script("mine", "error_before")
    body, other = payload("mine"), payload("other")
    sent = intake.send(body).request.content
    intake.send(other)
    intake.look_up(other)
    intake.look_up(body)
    intake.get(f"/requests/{intake.send(body).json()['request_id']}")
    calls = sandbox.calls("mine")
    assert [(call.kind, call.fault, call.status) for call in calls] == [
        ("write", "error_before", 500),
        ("lookup", "ok", 404),
        ("write", "ok", 201),
        ("read", "ok", 200),
    ]
    assert (calls[0].key, calls[0].body_sha256) == (body["operation_id"], hashlib.sha256(sent).hexdigest())
    assert calls[0].time <= calls[0].ended <= calls[1].time
    assert len(sandbox.calls(kind="write")) == 3


def test_the_log_names_what_spoiled_a_lookup(sandbox, intake):
    body = payload()
    intake.send(body)
    for mode in ("empty", "lag", "refuse", "ok"):
        sandbox.set_lookup("Lamp", mode, delay=60)
        intake.look_up(body)
    assert [call.fault for call in sandbox.calls(kind="lookup")] == ["empty", "lag", "refuse", "ok"]


def test_the_store_can_be_changed_behind_a_clients_back(sandbox, intake):
    body = payload()
    original = intake.send(body).json()["request_id"]
    copy, old = sandbox.duplicate(original), sandbox.plant(created_at=datetime(2020, 1, 1, tzinfo=UTC))
    assert copy.operation_id == body["operation_id"]
    assert intake.listed() == [original, copy.request_id, old.request_id]
    sandbox.remove(original)
    assert intake.listed(since="2021-01-01T00:00:00Z") == [copy.request_id]


def test_a_pushed_receipt_is_signed(sandbox, intake, pushed):
    receipt = intake.send(payload()).json()
    photo = intake.send(follow_up(file="abc"), f"/requests/{receipt['request_id']}/attachments").json()
    assert sandbox.push_receipt(receipt["request_id"]) == 204
    assert sandbox.push_receipt(receipt["request_id"], operation_id=photo["operation_id"]) == 204
    assert [Webhook(sandbox.webhook_secret).verify(*message) for message in pushed] == [receipt, photo]


def test_a_push_that_gets_no_answer_says_why(sandbox, intake):
    request_id = intake.create()
    with pytest.raises(SandboxError, match="No webhook address"):
        sandbox.push_receipt(request_id)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        sandbox.configure(webhook_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/")
        with pytest.raises(SandboxError, match="did not answer"):
            sandbox.push_receipt(request_id)


def test_clearing_faults_keeps_requests_and_a_reset_reuses_no_id(sandbox, intake, pushed):
    first = intake.create()
    sandbox.script("Lamp", "invalid", lookup="empty")
    sandbox.configure(outage="busy")
    sandbox.clear_faults()
    assert intake.listed() == [first]
    sandbox.reset()
    assert (sandbox.requests(), sandbox.calls()) == ([], [])
    second = intake.create()
    assert second != first
    assert sandbox.push_receipt(second) == 204


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda sandbox: sandbox.script("x", "ok", "explode"), "Unknown fault 'explode'"),
        (lambda sandbox: sandbox.script("x", lookup="slow"), "Unknown lookup"),
        (lambda sandbox: sandbox.script("x", delay="1"), "delay must be"),
        (lambda sandbox: sandbox.configure(latency=1, forget=True), "Unknown name 'forget'"),
        (lambda sandbox: sandbox.configure(latency=-1), "between 0"),
        (lambda sandbox: sandbox.configure(forget_keys="no"), "must be bool"),
        (lambda sandbox: sandbox.configure(latency=1, outage="fire"), "Unknown outage"),
        (lambda sandbox: sandbox.configure(page_size=0), "at least 1"),
        (lambda sandbox: sandbox.configure(webhook_url="nowhere"), "http://"),
        (lambda sandbox: sandbox.remove("SR-0"), "no request SR-0"),
        (lambda sandbox: sandbox.plant(operation_id=5), "operation_id must be text"),
    ],
)
def test_a_mistaken_command_names_its_cause_and_changes_nothing(sandbox, mistake, cause):
    before = sandbox.settings()
    with pytest.raises(SandboxError, match=cause):
        mistake(sandbox)
    assert (sandbox.settings(), sandbox.count()) == (before, 0)


@pytest.mark.parametrize(("name", "cause"), [("fly", "Unknown command"), ("remove", "request_id")])
def test_a_malformed_command_is_a_400(http, name, cause):
    reply = http.post(f"/control/{name}")
    assert reply.status_code == 400
    assert cause in reply.json()["error"]


@pytest.mark.parametrize("headers", [{"Origin": "https://example.org"}, {"Origin": "null"}, {"Host": "example.org"}])
def test_another_site_cannot_give_orders(sandbox, http, headers):
    assert http.post("/control/configure", json={"outage": "busy"}, headers=headers).status_code == 403
    assert http.post("/", data={"do": "start-outage"}, headers=headers).status_code == 403
    assert sandbox.settings()["outage"] is None


def test_a_body_past_the_limit_is_refused_unread(sandbox):
    with socket.create_connection(("127.0.0.1", sandbox.port), timeout=10) as connection:
        connection.sendall(b"POST /requests HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_requests_keys_scripts_and_settings_survive_kill_9(tmp_path, http):
    body = payload()
    with running(tmp_path / "store") as first:
        first.script("Lamp", "error_after", "busy")
        first.configure(retry_after=9)
        Intake(first, http).send(body)
    assert first.process.returncode == -9
    with running(tmp_path / "store", first.env, port=first.port) as second:
        intake = Intake(second, http)
        assert intake.send(body).headers["Retry-After"] == "9"
        assert intake.send(body).status_code == 200
        assert (second.count(), len(second.calls())) == (1, 3)


def test_a_missing_secret_stops_the_start_and_is_named(tmp_path, capfd):
    with pytest.raises(SandboxError, match="did not start"), running(tmp_path / "store", {"SANDBOX_READ_TOKEN": ""}):
        pass
    assert "Set SANDBOX_READ_TOKEN" in capfd.readouterr().err
