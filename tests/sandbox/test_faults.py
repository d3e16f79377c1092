import time
from datetime import datetime

import httpx
import pytest
from standardwebhooks import Webhook

from tests.support.sandbox_callers import eventually, follow_up, payload, problem


def dropped(intake, *args, **options):
    with pytest.raises(httpx.RemoteProtocolError):
        intake.send(*args, **options)


@pytest.mark.parametrize(
    ("fault", "error", "stored"),
    [
        ("drop_before", httpx.RemoteProtocolError, 0),
        ("drop_after", httpx.RemoteProtocolError, 1),
        ("hang_before", httpx.ReadTimeout, 0),
        ("hang_after", httpx.ReadTimeout, 1),
    ],
)
def test_silence_comes_before_or_after_the_commit(sandbox, intake, fault, error, stored):
    sandbox.script("Lamp", fault)
    body = payload()
    with pytest.raises(error):
        intake.send(body, timeout=0.2 if "hang" in fault else 10)
    eventually(lambda: sandbox.calls()[0].ended)
    assert sandbox.count() == stored
    assert intake.send(body).status_code == (200 if stored else 201)


@pytest.mark.parametrize(
    ("fault", "status", "content_type", "stored"),
    [
        ("ok", 201, "application/json", 1),
        ("error_before", 500, "text/html", 0),
        ("error_after", 500, "text/html", 1),
        ("gateway_timeout", 504, "text/html", 0),
        ("redirect_after", 307, "text/html", 1),
        ("bad_request_after", 400, "application/problem+json", 1),
    ],
)
def test_a_status_says_nothing_of_the_commit(sandbox, intake, fault, status, content_type, stored):
    sandbox.script("Lamp", fault)
    reply = intake.send(payload())
    assert (reply.status_code, reply.headers["Content-Type"].split(";")[0]) == (status, content_type)
    assert sandbox.count() == stored


@pytest.mark.parametrize(("fault", "status"), [("invalid", 422), ("busy", 503), ("forbidden", 403)])
def test_a_documented_refusal_stores_nothing(sandbox, intake, fault, status):
    sandbox.configure(retry_after=7)
    sandbox.script("Lamp", fault)
    reply = intake.send(payload())
    assert problem(reply) == (status, fault)
    assert reply.headers.get("Retry-After") == ("7" if fault == "busy" else None)
    assert sandbox.count() == 0


def test_a_garbled_reply_is_the_start_of_the_receipt(sandbox, intake):
    sandbox.script("Lamp", "garble_after")
    body = payload()
    garbled, whole = intake.send(body).content, intake.look_up(body).content
    assert whole.startswith(garbled)
    assert 0 < len(garbled) < len(whole)


def test_a_wrong_receipt_differs_only_in_its_hash(sandbox, intake):
    sandbox.script("Lamp", "wrong_receipt")
    body = payload()
    wrong, right = intake.send(body).json(), intake.look_up(body).json()
    assert [name for name in right if wrong[name] != right[name]] == ["payload_sha256"]


@pytest.mark.parametrize(("fault", "small_on_the_wire"), [("oversized_after", False), ("gzip_after", True)])
def test_a_huge_reply_is_a_good_receipt_to_a_client_without_a_limit(sandbox, intake, fault, small_on_the_wire):
    sandbox.script("Lamp", fault)
    reply = intake.send(payload())
    assert len(reply.content) > 16 * 2**20
    assert (reply.num_bytes_downloaded < 100_000) == small_on_the_wire
    assert reply.json()["request_id"] == sandbox.requests()[0].request_id


def test_a_drip_comes_a_byte_at_a_time(sandbox, intake, http):
    sandbox.script("Lamp", "drip_after")
    reply = http.send(intake.build(payload()), stream=True)
    assert len(next(reply.iter_raw())) < 20 < int(reply.headers["Content-Length"])
    reply.close()
    assert sandbox.count() == 1


def test_an_echoed_secret_is_in_the_reply(sandbox, intake):
    sandbox.script("Lamp", "echo_secret")
    reply = intake.send(payload())
    assert (reply.status_code, sandbox.count()) == (500, 1)
    assert f"Bearer {sandbox.write_token}" in reply.text


def test_a_stored_error_is_repeated_for_the_key(sandbox, intake):
    sandbox.script("Lamp", "stored_error")
    body = payload()
    assert [intake.send(body).status_code for _ in range(3)] == [500] * 3
    assert (intake.look_up(body).status_code, sandbox.count()) == (200, 1)


def test_a_delayed_write_is_in_progress_meanwhile(sandbox, intake):
    sandbox.script("Lamp", "delay_write", delay=600)
    body = payload()
    dropped(intake, body)
    assert problem(intake.send(body)) == (409, "in-progress")
    assert problem(intake.look_up(body)) == (404, "not-found")


def test_a_delayed_write_commits_in_the_end(sandbox, intake):
    sandbox.script("Lamp", "delay_write", delay=0.1)
    body = payload()
    dropped(intake, body)
    eventually(sandbox.count)
    assert (intake.send(body).status_code, sandbox.count()) == (200, 1)


def test_a_delayed_write_is_still_bound_by_deliver_by(sandbox, intake):
    sandbox.script("Lamp", "delay_write", delay=0.3)
    body = payload()
    dropped(intake, body, within=0.2)
    eventually(lambda: problem(intake.send(body, within=-1)) == (412, "too-late"))
    assert sandbox.count() == 0


def test_a_slow_reply_follows_its_commit(sandbox, intake):
    sandbox.script("Lamp", "slow_reply", delay=0.2)
    committed = datetime.fromisoformat(intake.send(payload()).json()["created_at"])
    assert time.time() - committed.timestamp() >= 0.2


def test_lookups_are_refused_while_a_late_receipt_is_to_come(sandbox, intake, pushed):
    sandbox.script("Lamp", "late_receipt", delay=600)
    body = payload()
    dropped(intake, body)
    assert (intake.look_up(body).status_code, pushed, sandbox.count()) == (502, [], 1)


def test_a_late_receipt_is_pushed_and_then_lookups_work(sandbox, intake, pushed):
    sandbox.script("Lamp", "late_receipt", delay=0.1)
    body = payload()
    dropped(intake, body)
    eventually(lambda: intake.look_up(body).status_code == 200)
    [(content, headers)] = pushed
    assert Webhook(sandbox.webhook_secret).verify(content, headers) == intake.look_up(body).json()


def test_scripts_run_side_by_side_one_fault_a_delivery(sandbox, intake):
    sandbox.script("", "forbidden")
    sandbox.script("first", "busy", "error_before")
    sandbox.script("second", "gateway_timeout")
    texts = ["first", "second", "first", "third", "first", "second"]
    assert [intake.send(payload(text)).status_code for text in texts] == [503, 504, 500, 403, 201, 201]


def test_a_script_can_match_the_path_of_a_follow_up(sandbox, intake):
    sandbox.script("/attachments", "drop_after")
    dropped(intake, follow_up(file="abc"), f"/requests/{intake.create()}/attachments")
    assert len(sandbox.requests()[0].attachments) == 1


def test_an_empty_lookup_hides_only_its_own_operations(sandbox, intake):
    sandbox.script("hidden", lookup="empty")
    body = payload("hidden")
    intake.send(body)
    other = intake.create()
    assert problem(intake.look_up(body)) == (404, "not-found")
    assert intake.listed() == [other]
    sandbox.set_lookup("hidden", "ok")
    assert intake.look_up(body).status_code == 200


@pytest.mark.parametrize(("fault", "listing"), [("error_before", 200), ("error_after", 502)])
def test_a_lookup_is_refused_whether_or_not_anything_was_stored(sandbox, intake, fault, listing):
    sandbox.script("Lamp", fault, lookup="refuse")
    body = payload()
    intake.send(body)
    assert (intake.look_up(body).status_code, intake.get("/requests").status_code) == (502, listing)


def test_a_lagging_lookup_catches_up(sandbox, intake):
    sandbox.script("Lamp", lookup="lag", delay=0.3)
    body, start = payload(), time.time()
    intake.send(body)
    eventually(lambda: intake.look_up(body).status_code == 200)
    assert time.time() - start >= 0.3


def test_a_script_for_whatever_comes_next_spares_other_lookups(sandbox, intake):
    sandbox.script("", "ok", lookup="refuse")
    bodies = [payload(), payload()]
    for body in bodies:
        intake.send(body)
    assert [intake.look_up(body).status_code for body in bodies] == [502, 200]


def test_all_lookups_can_be_refused(sandbox, intake):
    sandbox.set_lookup("", "refuse")
    assert intake.look_up(payload()).status_code == intake.get("/requests").status_code == 502


def test_an_outage_fails_everything_and_keeps_the_scripts(sandbox, intake):
    sandbox.script("Lamp", "invalid")
    sandbox.configure(outage="gateway_timeout")
    body = payload()
    assert [intake.send(body).status_code, intake.send(body).status_code] == [504, 504]
    assert intake.look_up(body).status_code == 502
    sandbox.configure(outage=None)
    assert intake.send(body).status_code == 422
