"""The protocol's documented errors."""

import hmac
from dataclasses import replace

from sandbox.service import Service
from sandbox.web import Reply, Request, json_reply


def problem(status: int, name: str, detail: str) -> Reply:
    document = {"type": f"urn:intake:{name}", "title": name.replace("-", " "), "status": status, "detail": detail}
    return json_reply(status, document, "application/problem+json")


def busy(service: Service, status: int = 429) -> Reply:
    reply = problem(status, "busy", "The service is busy. Try again later.")
    return replace(reply, headers={"Retry-After": str(service.settings.retry_after)})


def unauthorized(request: Request, token: str) -> Reply | None:
    if hmac.compare_digest(request.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()):
        return None
    return problem(401, "forbidden", "The bearer token is missing, or is not the one for this route.")
