import asyncio
import socket
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller


class Mailbox:
    """A real SMTP server's handler. Each message meets the next fault, and then service is normal."""

    def __init__(self):
        self.faults, self.messages, self.deliveries = [], [], 0

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.deliveries += 1
        self.fault = self.faults.pop(0) if self.faults else "ok"
        if self.fault == "drop_early":
            server.transport.abort()
        if self.fault == "no_such_user":
            return f"550 No such user {address}"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.fault == "busy":
            return "451 Try again later"
        if self.fault != "drop_before":
            self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        if self.fault in ("drop_before", "drop_after"):
            server.transport.abort()
        while self.fault == "drip_after":
            await server.push("250-Still thinking")
            await asyncio.sleep(0.1)
        return "250 Queued"


@pytest.fixture
def mailbox(settings):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = Controller(Mailbox(), "127.0.0.1", port, ready_timeout=30)
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", port
    yield server.handler
    server.stop()
