"""The socket: reads a request, and writes the reply however badly it asks to be written."""

import contextlib
import select
import time
import traceback
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote

from sandbox.web import Reply, Request, html_error

LARGEST_BODY = 32 * 2**20
LONGEST_HANG = 600


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, port: int, answer: Callable[[Request], Reply]) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.answer = answer


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    server_version = "Sandbox"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # clients give up on us all the time
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def serve(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not length.isdecimal():
            self.send_error(411, "Send the body with a Content-Length")
        elif len(length) > 12 or int(length) > LARGEST_BODY:
            self.send_error(413, f"The body is over {LARGEST_BODY} bytes")
        elif len(body := self.rfile.read(int(length))) < int(length):
            self.close_connection = True  # the sender died half way, so nothing arrived
        else:
            self.write(self.answer(body))

    do_GET = do_POST = serve

    def answer(self, body: bytes) -> Reply:
        path, _, query = self.path.partition("?")
        request = Request(
            self.command, self.path, unquote(path), dict(parse_qsl(query)), self.headers, body, self.wait_for_hangup
        )
        try:
            return self.server.answer(request)
        except Exception:
            traceback.print_exc()
            return html_error(500)

    def wait_for_hangup(self) -> None:
        poll = select.poll()
        poll.register(self.connection, select.POLLIN)
        poll.poll(LONGEST_HANG * 1000)

    def write(self, reply: Reply) -> None:
        if reply.status is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        headers = {"Content-Type": reply.content_type, "Content-Length": str(len(reply.body)), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if not reply.drip:
            self.wfile.write(reply.body)
            return
        for byte in reply.body:
            self.wfile.write(bytes([byte]))
            time.sleep(reply.drip)
