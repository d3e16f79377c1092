"""One document, as JSON or as XML."""

import re
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from sandbox.service import Service
from sandbox.web import Reply, Request, html_error, json_reply

ITEM_TAGS = {
    "services": "service",
    "attributes": "attribute",
    "values": "value",
    "service_requests": "request",
    "service_request_updates": "request_update",
    "errors": "error",
}
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def is_offered(service: Service, request: Request) -> bool:
    return service.settings.open311_format in ("both", request.path.rpartition(".")[2])


def render(request: Request, status: int, root: str, document: Any) -> Reply:
    if request.path.endswith(".json"):
        return json_reply(status, document, "application/json; charset=utf-8")
    text = ElementTree.tostring(element(root, document), encoding="unicode")
    if NOT_XML.search(text):
        return html_error(500)
    return Reply(status, f'<?xml version="1.0" encoding="utf-8"?>\n{text}'.encode(), "text/xml; charset=utf-8")


def element(tag: str, value: Any) -> ElementTree.Element:
    node = ElementTree.Element(tag)
    if isinstance(value, dict):
        node.extend([element(name, item) for name, item in value.items()])
    elif isinstance(value, list):
        node.extend([element(ITEM_TAGS.get(tag, "item"), item) for item in value])
    elif value is not None:
        node.text = str(value).lower() if isinstance(value, bool) else str(value)
    return node


def error(request: Request, status: int, description: str) -> Reply:
    return render(request, status, "errors", [{"code": status, "description": description}])


def busy(service: Service, request: Request) -> Reply:
    reply = error(request, 429, "Too many requests. Try again later.")
    return replace(reply, headers={"Retry-After": str(service.settings.retry_after)})
