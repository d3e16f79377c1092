"""The records of an `intake-v1` provider."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from recovery.providers import credentials, intake_v1, reading
from recovery.providers.calls import Unavailable
from recovery.providers.records import MOST_PAGES, Record
from recovery.providers.transport import Reply
from recovery.rules.contract import Terms


class _Number(BaseModel):
    request_id: intake_v1.Identifier


class _Problem(BaseModel):
    type: str


class _Page(BaseModel):
    items: list[dict[str, Any]]
    next: str | int | None = None


def pages(terms: Terms, since: datetime, until: datetime) -> Iterator[list[Record]]:
    since -= timedelta(seconds=terms.offers.clock_skew)
    query = {"since": since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
    cursors: set[int] = set()
    for _ in range(MOST_PAGES):
        reply = reading.patiently(terms, partial(read, terms, "/requests", query))
        if reply.status != 200:
            raise reading.unexpected(reply, "its list of requests")
        try:
            page = _Page.model_validate_json(reply.body)
            records = [_record(item) for item in page.items]
        except ValidationError:
            raise reading.unexpected(reply, "its list of requests") from None
        yield records
        if page.next in (None, ""):
            return
        if hash(page.next) in cursors:
            break
        cursors.add(hash(page.next))
        query["cursor"] = str(page.next)
    raise Unavailable("The service's list of requests never ends.")


def still_has(terms: Terms, operation_id: str, request_id: str) -> bool:
    if terms.offers.lookup:
        reply = reading.patiently(terms, partial(read, terms, f"/operations/{operation_id}"))
        if reply.status == 200 and intake_v1.read_receipt(reply.body).receipts:
            return True
        if problem_type(reply) != "urn:intake:not-found" or reply.status != 404:
            raise reading.unexpected(reply, request_id)
    try:  # a lookup can lag, but a number alone may be some other request's
        request = intake_v1.read_request(terms, request_id)
    except Unavailable:
        return False
    return request is not None and request.operation_id == operation_id


def read(terms: Terms, path: str, query: dict[str, str] | None = None) -> httpx.Request:
    token = credentials.secret(terms.read_token_env or terms.write_token_env)
    return httpx.Request("GET", terms.url + path, params=query, headers={"Authorization": f"Bearer {token}"})


def problem_type(reply: Reply) -> str:
    try:
        return _Problem.model_validate_json(reply.body).type if reply.media_type == "application/problem+json" else ""
    except ValidationError:
        return ""


def _record(item: dict[str, Any]) -> Record:
    if not item.get("operation_id"):  # made some other way, by phone perhaps
        request_id = _Number.model_validate(item).request_id
        return Record(request_id, request_id)
    receipt = intake_v1.ReceiptBody.model_validate(item)
    return Record(key=f"{receipt.request_id} {receipt.payload_sha256}", text=json.dumps(item), **receipt.model_dump())
