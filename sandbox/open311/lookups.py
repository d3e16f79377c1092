"""Reads. None of them needs a key, and none can ask for a client's own reference."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from sandbox.open311.catalogue import SERVICES
from sandbox.open311.formats import NOT_XML, busy, error, is_offered, render
from sandbox.reads import Sight, read
from sandbox.records import OPEN311, Record, now
from sandbox.service import Service
from sandbox.web import BadInput, Reply, Request, format_time, html_error, parse_count, parse_time

LONGEST_PERIOD = 90 * 86400
LARGEST_PAGE = 1000
# Each parameter that narrows a list, and the record's attribute that it is compared with.
FILTERS = {"service_code": "service_code", "service_request_id": "request_id", "status": "status"}


def serve(
    service: Service, request: Request, kind: str, answer: Callable[[Sight], Reply], **about: str | None
) -> Reply:
    def checked(sight: Sight) -> Reply:
        try:
            return answer(sight) if is_offered(service, request) else html_error(404)
        except BadInput as reason:
            return error(request, 400, str(reason))

    return read(service, request, kind, checked, lambda service: busy(service, request), **about)


def services(service: Service, request: Request) -> Reply:
    summaries = [item.summary() for item in SERVICES.values()]
    return serve(service, request, "services", lambda _: render(request, 200, "services", summaries))


def definition(service: Service, request: Request, service_code: str) -> Reply:
    def answer(_: Sight) -> Reply:
        if service_code not in SERVICES:
            return error(request, 404, "There is no such service.")
        return render(request, 200, "service_definition", SERVICES[service_code].definition())

    return serve(service, request, "services", answer)


def is_numbered(record: Record) -> bool:
    return record.numbered_at is not None and record.numbered_at <= now()


def follow_token(service: Service, request: Request, token: str) -> Reply:
    record = service.records.for_token(token)

    def answer(sight: Sight) -> Reply:
        sight.refuse_if_scripted(record.text if record else "")
        if record and is_numbered(record) and sight.sees(record):
            return render(request, 200, "service_requests", [{"service_request_id": record.request_id, "token": token}])
        if record is None or service.settings.pending_token_404:
            return error(request, 404, "No request has this token.")
        return render(request, 200, "service_requests", [{"token": token}])

    return serve(service, request, "token", answer, request_id=record.request_id if record else None)


def row(record: Record, *, described: bool = True) -> dict[str, Any]:
    fields, code = record.payload, record.service_code or ""
    return {
        **({"service_request_id": record.request_id} if is_numbered(record) else {}),
        **({"token": record.token} if record.token else {}),
        "status": record.status,
        "service_code": code,
        "service_name": SERVICES[code].name if code in SERVICES else code,
        **({"description": fields.get("description")} if described else {}),
        "requested_datetime": format_time(record.created_at, "seconds"),
        "address": fields.get("address_string"),
        **{name: fields.get(name) for name in ("address_id", "lat", "long", "media_url", "service_object_id")},
    }


def one_request(service: Service, request: Request, request_id: str) -> Reply:
    def answer(_: Sight) -> Reply:
        record = service.records.request(request_id)
        if record and record.protocol == OPEN311 and record.approved and is_numbered(record):
            return render(request, 200, "service_requests", [row(record)])
        return error(request, 404, "There is no such request.")

    return serve(service, request, "read", answer, request_id=request_id)


def filtered(service: Service, request: Request, action: str) -> Iterator[Record]:
    """Oldest first. Both dates are inclusive, to the second, as that is all that a row shows."""
    query = {} if service.settings.ignore_filters else request.query
    start, end = (parse_time(query[name], name) if name in query else None for name in ("start_date", "end_date"))
    if start is None:
        start = (now() if end is None else end) - LONGEST_PERIOD
    end = min(start + LONGEST_PERIOD, math.inf if end is None else end)
    wanted = {attribute: query[name].split(",") for name, attribute in FILTERS.items() if name in query}
    for record in service.records.scan(OPEN311, action, math.floor(start), math.floor(end) + 1):
        if all(getattr(record, attribute) in values for attribute, values in wanted.items()):
            yield record


def page_of(
    service: Service, request: Request, sight: Sight, action: str, root: str, show: Callable[[Record], dict[str, Any]]
) -> Reply:
    settings = service.settings
    query = {} if settings.ignore_paging else request.query
    number = parse_count(query.get("page", "1"), "page")
    size = min(parse_count(query.get("page_size", str(settings.page_size)), "page_size"), LARGEST_PAGE)
    page = list(islice(filter(sight.sees, filtered(service, request, action)), (number - 1) * size, number * size))
    sight.check_page(page)
    if not page and number > 1 and settings.past_last_page_404:
        return error(request, 404, "There is no such page.")
    if any(NOT_XML.search(record.text) for record in page):
        return html_error(500)  # one stored control character takes the whole page down, in JSON too
    return render(request, 200, root, [show(record) for record in page])


def search(service: Service, request: Request) -> Reply:
    def show(record: Record) -> dict[str, Any]:
        return row(record, described=not service.settings.no_descriptions)

    def answer(sight: Sight) -> Reply:
        return page_of(service, request, sight, "request", "service_requests", show)

    return serve(service, request, "listing", answer)


def updates(service: Service, request: Request) -> Reply:
    def show(record: Record) -> dict[str, Any]:
        return {
            "update_id": str(record.id),
            "updated_datetime": format_time(record.created_at, "seconds"),
            **{name: record.payload.get(name) for name in ("service_request_id", "status", "description", "media_url")},
        }

    def answer(sight: Sight) -> Reply:
        return page_of(service, request, sight, "update", "service_request_updates", show)

    return serve(service, request, "updates", answer)
