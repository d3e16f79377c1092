"""The caller's confirmation, by SMTP. A mail server has neither keys nor lookups, so it is sent once."""

import json
import smtplib
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from email.utils import parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend

from recovery.providers.calls import Call
from recovery.rules.outcomes import Outcome, Receipt, Result
from recovery.rules.reasons import Reason

TEXT = """\
Thank you for your report to {organization_name}.

What you reported: {category_name}
Our reference: {request_reference}
{number}
The maintenance service has received it. This does not mean that a repair is booked.
If you contact us about it, please quote our reference.
"""


def is_set_up() -> bool:
    return f"{EmailBackend.__module__}.{EmailBackend.__name__}" == settings.EMAIL_BACKEND


def send(call: Call) -> Result:
    """Never raises. Only a failure after the message itself began to leave is unknown."""
    delivery = _Delivery(call)
    try:
        result = delivery.run()
    except smtplib.SMTPAuthenticationError:
        return Result(Outcome.NOT_APPLIED, Reason.FORBIDDEN)
    except OSError:  # smtplib's own errors too
        if delivery.begun:
            late = time.monotonic() >= delivery.deadline
            return Result(Outcome.UNKNOWN, Reason.TIMED_OUT if late else Reason.CONNECTION_LOST)
        return Result(Outcome.NOT_APPLIED, Reason.UNREACHABLE)
    except Exception as error:
        outcome = Outcome.UNKNOWN if delivery.begun else Outcome.NOT_APPLIED
        return Result(outcome, Reason.FAULT, detail=type(error).__name__)
    # Servers quote the address, which must be kept only where it can be erased with the caller.
    return replace(result, detail=result.detail.replace(delivery.recipient, "the caller's address"))


def message(call: Call) -> EmailMessage:
    content = json.loads(call.body)
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    return EmailMessage(
        subject=f"We have received your report {content['request_reference']}",
        body=TEXT.format(number=f"The service's number: {call.target}\n" if call.target else "", **content),
        to=[content["to"]],
        headers={"Message-ID": f"<{call.operation_id}@{domain}>", "Auto-Submitted": "auto-generated"},
    )


def _envelope(address: str) -> str:
    name, _, domain = parseaddr(address)[1].rpartition("@")
    return f"{name}@{domain.encode('idna').decode()}" if name else domain


class _Delivery:
    def __init__(self, call: Call) -> None:
        self.call, self.deadline = call, call.deadline()
        self.begun = False
        self.recipient = ""

    def run(self) -> Result:
        mail = message(self.call)
        self.recipient = _envelope(mail.to[0])
        text = mail.message().as_bytes(linesep="\r\n")
        with _connected(self.deadline) as server:
            server.ehlo_or_helo_if_needed()
            code, words = server.mail(_envelope(mail.from_email))
            if code != 250:  # our own address is at fault, not this message
                return _declined(code, words) if code < 500 else Result(Outcome.NOT_APPLIED, Reason.FORBIDDEN)
            code, words = server.rcpt(self.recipient)
            if code not in (250, 251):
                return _declined(code, words)
            if time.monotonic() >= self.deadline:
                return Result(Outcome.NOT_APPLIED, Reason.TOO_LATE)
            self.begun = True
            try:
                code, words = server.data(text)
            except smtplib.SMTPDataError as error:  # it would not let the message begin
                return _declined(error.smtp_code, error.smtp_error)
        if code == 250:
            receipt = Receipt(None, str(self.call.operation_id), self.call.organization, self.call.payload_sha256)
            return Result(Outcome.RECEIPT, Reason.RECEIPT, (receipt,), detail=_words(code, words))
        if 400 <= code < 600:
            return _declined(code, words)
        return Result(Outcome.UNKNOWN, Reason.UNEXPECTED_REPLY, detail=_words(code, words))


@contextmanager
def _connected(deadline: float) -> Iterator[smtplib.SMTP]:
    """smtplib's timeout is for each read, so a timer shuts the socket at the deadline."""
    if (remaining := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    backend = EmailBackend(timeout=remaining)
    timer = threading.Timer(remaining, _shut, [backend])
    timer.daemon = True
    timer.start()
    try:
        backend.open()
        assert backend.connection is not None
        yield backend.connection
    finally:
        with suppress(OSError):  # a failed goodbye changes nothing
            backend.close()
        timer.cancel()


def _shut(backend: EmailBackend) -> None:
    if connected := getattr(backend.connection, "sock", None):
        with suppress(OSError):
            connected.shutdown(socket.SHUT_RDWR)


def _declined(code: int, words: bytes | str) -> Result:
    outcome, reason = (Outcome.REFUSED, Reason.INVALID) if code >= 500 else (Outcome.NOT_APPLIED, Reason.BUSY)
    return Result(outcome, reason, detail=_words(code, words))


def _words(code: int, words: bytes | str) -> str:
    return f"{code} {words.decode(errors='replace') if isinstance(words, bytes) else words}"
