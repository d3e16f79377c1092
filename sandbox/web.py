"""Requests, replies and routes, as plain values."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.message import Message
from http import HTTPStatus
from typing import Any


class BadInput(ValueError):
    """The caller is at fault, and the message says how."""


@dataclass(frozen=True)
class Request:
    method: str
    target: str  # the path and the query, as they arrived
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes
    wait_for_hangup: Callable[[], None]


@dataclass(frozen=True)
class Reply:
    status: int | None  # None closes the connection without a word
    body: bytes = b""
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)
    drip: float = 0  # seconds between the bytes of the body


NO_REPLY = Reply(None)

# A method, a pattern for the whole path, and a view that takes the service, the request and the named groups.
Route = tuple[str, str, Callable[..., Reply]]


def resolve(routes: Iterable[Route], request: Request) -> tuple[Callable[..., Reply], dict[str, str]] | None:
    for method, pattern, view in routes:
        if method == request.method and (found := re.fullmatch(pattern, request.path)):
            return view, found.groupdict()
    return None


def json_reply(status: int, document: Any, content_type: str = "application/json") -> Reply:
    return Reply(status, json.dumps(document, ensure_ascii=False).encode(), content_type)


def html_error(status: int) -> Reply:
    """What a gateway says: it proves nothing."""
    title = f"{status} {HTTPStatus(status).phrase}"
    page = f'<!doctype html><html lang="en"><title>{title}</title><h1>{title}</h1></html>'
    return Reply(status, page.encode(), "text/html; charset=utf-8")


def json_object(body: bytes) -> dict[str, Any]:
    try:
        document = json.loads(body.decode())
        # Lone surrogates and NaN parse, but could never be served again.
        json.dumps(document, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise BadInput("The body is not JSON in UTF-8.") from error
    if not isinstance(document, dict):
        raise BadInput("The body is not a JSON object.")
    return document


def parse_time(text: str, name: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise BadInput(f"{name} must be an RFC 3339 time with a zone, such as 2030-01-31T09:00:00Z.")
    return moment.timestamp()


def format_time(seconds: float, precision: str = "microseconds") -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def parse_count(text: str, name: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise BadInput(f"{name} must be a whole number from 1 up.")
    return int(text)
