"""The `intake-v1` protocol."""

import time
from datetime import UTC
from typing import Annotated
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from recovery.providers import credentials, transport
from recovery.providers.calls import Call, ProviderRequest, Unavailable
from recovery.providers.transport import Reply
from recovery.rules.contract import Terms
from recovery.rules.outcomes import Outcome, Receipt, Result
from recovery.rules.reasons import Reason

Problems = dict[tuple[int, str], tuple[Outcome, Reason]]
# Status and type must both match. A gateway's own 422 or 503 says nothing of what happened behind it.
PROBLEMS: Problems = {
    (422, "urn:intake:invalid"): (Outcome.REFUSED, Reason.INVALID),
    (401, "urn:intake:forbidden"): (Outcome.NOT_APPLIED, Reason.FORBIDDEN),  # our credentials, not the request
    (403, "urn:intake:forbidden"): (Outcome.NOT_APPLIED, Reason.FORBIDDEN),
    (429, "urn:intake:busy"): (Outcome.NOT_APPLIED, Reason.BUSY),
    (503, "urn:intake:busy"): (Outcome.NOT_APPLIED, Reason.BUSY),
    (412, "urn:intake:too-late"): (Outcome.NOT_APPLIED, Reason.TOO_LATE),  # it arrived after Deliver-By
    (409, "urn:intake:in-progress"): (Outcome.UNKNOWN, Reason.IN_PROGRESS),  # an earlier delivery may yet commit
    (422, "urn:intake:key-reused"): (Outcome.CONFLICT, Reason.KEY_REUSED),
}
LOOKUP_PROBLEMS: Problems = {
    **{key: (Outcome.UNKNOWN, reason) for key, (_, reason) in PROBLEMS.items() if reason != Reason.INVALID},
    (404, "urn:intake:not-found"): (Outcome.EMPTY, Reason.NOT_FOUND),
}

Identifier = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]
Version = Annotated[int, Field(ge=0, lt=2**31)]


class _Body(BaseModel):
    model_config = ConfigDict(strict=True, str_strip_whitespace=True)


class ReceiptBody(_Body):
    request_id: Identifier
    operation_id: Identifier
    organization: Identifier
    payload_sha256: Identifier
    version: Version | None = None


class _ProblemBody(_Body):
    type: str
    detail: object = ""


class _RequestBody(_Body):
    request_id: Identifier
    version: Version
    status: Identifier
    operation_id: Identifier | None = None


def write_request(call: Call) -> httpx.Request:
    headers = {
        "Authorization": f"Bearer {credentials.secret(call.terms.write_token_env)}",
        "Idempotency-Key": f'"{call.operation_id}"',
        "Deliver-By": call.deliver_by.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "Content-Type": "application/json",
    }
    return httpx.Request("POST", f"{call.terms.url}/requests", headers=headers, content=call.body)


def read_write_reply(call: Call, reply: Reply) -> Result:
    return read_receipt(reply.body, reply.status) if reply.status in (200, 201) else _read_problem(reply, PROBLEMS)


def look_up(call: Call) -> Result:
    reply = transport.send(_read(call.terms, f"/operations/{call.operation_id}"), call.deadline())
    return read_receipt(reply.body, reply.status) if reply.status == 200 else _read_problem(reply, LOOKUP_PROBLEMS)


def read_request(terms: Terms, request_id: str) -> ProviderRequest | None:
    try:
        request = _read(terms, "/requests/" + quote(request_id, safe="").replace(".", "%2E"))
        reply = transport.send(request, time.monotonic() + terms.budget.call_timeout)
        if reply.status == 200:
            return ProviderRequest(**_RequestBody.model_validate_json(reply.body).model_dump())
    except (transport.NoReply, credentials.MissingCredential) as error:
        raise Unavailable(str(error)) from None
    except ValidationError:
        raise Unavailable(Reason.UNREADABLE.sentence) from None
    problem = _read_problem(reply, LOOKUP_PROBLEMS)
    if problem.outcome == Outcome.EMPTY:
        return None
    raise Unavailable(problem.reason.sentence)


def read_receipt(body: bytes, status: int | None = None) -> Result:
    try:
        receipt = Receipt(**ReceiptBody.model_validate_json(body).model_dump())
    except ValidationError:
        return Result(Outcome.UNKNOWN, Reason.UNREADABLE, status=status, body=body)
    return Result(Outcome.RECEIPT, Reason.RECEIPT, (receipt,), status=status, body=body)


def _read(terms: Terms, path: str) -> httpx.Request:
    token = credentials.secret(terms.read_token_env or terms.write_token_env)
    return httpx.Request("GET", terms.url + path, headers={"Authorization": f"Bearer {token}"})


def _read_problem(reply: Reply, documented: Problems) -> Result:
    try:
        problem = _ProblemBody.model_validate_json(reply.body)
    except ValidationError:
        problem = None
    if not problem or reply.media_type != "application/problem+json" or (reply.status, problem.type) not in documented:
        return Result(Outcome.UNKNOWN, Reason.UNEXPECTED_REPLY, status=reply.status, body=reply.body)
    outcome, reason = documented[reply.status, problem.type]
    return Result(
        outcome,
        reason,
        detail=str(problem.detail or ""),
        status=reply.status,
        body=reply.body,
        retry_after=reply.retry_after if reason == Reason.BUSY else None,
    )
