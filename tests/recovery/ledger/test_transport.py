"""The traps of HTTP, with a server that answers in whatever bytes a test gives it."""

import gzip
import json
import logging
import socket
import socketserver
import threading

import pytest
from django.core import serializers

from portal.local.system import HOST
from recovery import providers
from recovery.models import Contract, Event, Evidence, Operation, RawEvidence
from recovery.providers import credentials, transport
from recovery.providers.calls import Unavailable
from tests.support.desk import FULL_CONTRACT, fresh


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_address[1]}"
        self.reply, self.seen = b"", []


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        head = b"".join(iter(self.rfile.readline, b"\r\n")) if self.rfile.peek(1)[:1].isalpha() else b""
        self.server.seen.append(head.decode())
        self.wfile.write(self.server.reply)
        self.connection.shutdown(socket.SHUT_WR)
        self.rfile.read()


@pytest.fixture
def server():
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def reply(status, body=b"", *headers):
    lines = [f"HTTP/1.1 {status} Whatever", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


def problem(status, kind, *headers, media_type="application/problem+json", **more):
    body = json.dumps({"type": f"urn:intake:{kind}"} | more).encode()
    return reply(status, body, f"Content-Type: {media_type}", *headers)


def send_once(desk, url):
    desk.use_terms(desk.provider.terms.model_copy(update={"url": url}))
    operation = desk.submit()
    desk.finish(desk.claim())
    return fresh(operation)


REPLIES = {
    "invalid": (problem(422, "invalid"), "rejected"),
    "with a charset": (problem(422, "invalid", media_type="Application/Problem+JSON; charset=utf-8"), "rejected"),
    "a NUL in the detail": (problem(422, "invalid", detail="a\x00b"), "rejected"),
    "401": (problem(401, "forbidden"), "ready"),
    "429": (problem(429, "busy"), "ready"),
    "too late": (problem(412, "too-late"), "ready"),
    "key reused": (problem(422, "key-reused"), "needs_review"),
    "in progress": (problem(409, "in-progress"), "outcome_unknown"),
    "the type without its status": (problem(400, "invalid"), "outcome_unknown"),
    "the status without its type": (problem(422, "other"), "outcome_unknown"),
    "another media type": (problem(422, "invalid", media_type="text/html"), "outcome_unknown"),
    "a gateway's own 503": (reply(503, b"<h1>Busy</h1>", "Retry-After: 1"), "outcome_unknown"),
    "a lookup's answer": (problem(404, "not-found"), "outcome_unknown"),
    "success with no receipt": (reply(201, b"{}"), "outcome_unknown"),
    "cut short": (problem(422, "invalid")[:-1], "outcome_unknown"),
    "a redirect to no address": (reply(307, b"", "Location: http://[bad"), "outcome_unknown"),
    "not HTTP": (b"220 mail ready\r\n", "outcome_unknown"),
    "nothing": (b"", "outcome_unknown"),
}


@pytest.mark.parametrize(("answer", "state"), REPLIES.values(), ids=REPLIES)
def test_only_a_documented_reply_proves_anything_and_nothing_is_retried(desk, server, answer, state):
    server.reply = answer
    assert (send_once(desk, server.url).state, len(server.seen)) == (state, 1)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(desk, server, status):
    server.reply = reply(status, b"", f"Location: {desk.sandbox.url}/requests")
    assert (send_once(desk, server.url).state, desk.sandbox.calls()) == ("outcome_unknown", [])


@pytest.mark.parametrize(("header", "wait"), [("90", 90), ("soon", 2), ("-5", 2), ("9" * 30, 86400), ("²", 2)])
def test_retry_after_is_honoured_within_reason(desk, server, header, wait):
    server.reply = problem(503, "busy", f"Retry-After: {header}")
    operation = send_once(desk, server.url)
    assert (operation.next_action_at - operation.attempts.get().ended_at).total_seconds() == pytest.approx(wait, 0.01)


def test_only_the_documented_404_is_an_empty_lookup(desk):
    desk.sandbox.configure(no_lookup_route=True)
    assert desk.settled("drop_before").attempts.get(kind="lookup").outcome == "unknown"


def test_a_failed_handshake_proves_that_nothing_was_sent(desk, server):
    server.reply = reply(400)
    operation = send_once(desk, server.url.replace("http", "https"))
    assert (operation.state, operation.attempts.get().reason) == ("ready", "unreachable")


def test_deliver_by_is_the_end_of_the_lease(desk, server):
    lease_ends_at = send_once(desk, server.url).attempts.get().lease_ends_at
    assert f"Deliver-By: {lease_ends_at:%Y-%m-%dT%H:%M:%S}" in server.seen[0]


def test_a_typed_request_id_stays_one_part_of_the_path(desk, server):
    case = desk.run(send_once(desk, server.url))
    desk.decide(case, "confirm", request_id="../a b?c#d")
    assert server.seen[-1].startswith("GET /requests/A-B%3FC-D HTTP/1.1")
    with pytest.raises(Unavailable):
        providers.adapter_of(case.terms).read_request(case.terms, "../a b?c#d")
    assert server.seen[-1].startswith("GET /requests/%2E%2E%2Fa%20b%3Fc%23d HTTP/1.1")


def test_a_proxy_in_the_environment_never_sees_a_plain_http_credential(desk, server, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, server.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert (desk.settled().state, server.seen) == ("confirmed", [])


def test_a_proxy_that_refuses_the_tunnel_proves_that_nothing_was_sent(desk, server, monkeypatch):
    monkeypatch.setenv("https_proxy", server.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.reply = reply(502)
    assert send_once(desk, "https://intake.invalid").state == "ready"
    assert server.seen[0].startswith("CONNECT intake.invalid:443")
    assert desk.sandbox.write_token not in server.seen[0]


def test_a_large_reply_is_cut_off_and_little_of_it_is_kept(desk, server):
    server.reply = problem(422, "invalid", detail="x" * transport.REPLY_LIMIT)
    assert send_once(desk, server.url).attempts.get().reason == "oversized"
    assert len(RawEvidence.objects.get().body) == credentials.EVIDENCE_LIMIT


def test_a_compressed_reply_is_not_unpacked(desk, server):
    packed = gzip.compress(b" " * 5_000_000)
    server.reply = reply(201, packed, "Content-Encoding: gzip")
    assert send_once(desk, server.url).state == "outcome_unknown"
    assert RawEvidence.objects.get().body == packed


def test_a_missing_credential_sends_nothing_and_is_named(desk, monkeypatch):
    monkeypatch.delenv("SANDBOX_WRITE_TOKEN")
    operation = desk.submit()
    desk.work()
    assert (fresh(operation).state, desk.sandbox.calls()) == ("ready", [])
    assert "SANDBOX_WRITE_TOKEN" in RawEvidence.objects.get().detail


@pytest.mark.parametrize("where", ["detail", "the cap", "status line"])
def test_no_secret_reaches_a_log_the_ledger_or_the_words_that_staff_read(desk, server, caplog, where):
    caplog.set_level(logging.INFO)
    secret = desk.sandbox.write_token
    server.reply = {
        "detail": problem(422, "invalid", detail=f"Not allowed for Bearer {secret}"),
        "the cap": reply(500, b" " * (credentials.EVIDENCE_LIMIT - 20) + secret.encode()),
        "status line": f"Bearer {secret}\r\n\r\n".encode(),
    }[where]
    operation = send_once(desk, server.url)
    rows = [row for model in (Operation, Event, Evidence, Contract) for row in model.objects.all()]
    raw = [(bytes(one.body), one.detail) for one in RawEvidence.objects.all()]
    assert secret in server.seen[0]
    assert secret[:16] not in f"{caplog.text} {serializers.serialize('json', rows)} {raw} {operation.status.message}"


def test_lookups_carry_the_read_credential_alone(desk, server):
    desk.use_contract(FULL_CONTRACT, replays=0)
    desk.run(send_once(desk, server.url))
    lookups = "".join(server.seen[1:])
    assert (lookups.count(desk.sandbox.read_token), desk.sandbox.write_token in lookups) == (2, False)
