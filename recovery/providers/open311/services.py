"""The provider's service list, and the questions that each service asks."""

from functools import partial
from typing import Any

from recovery.providers import reads
from recovery.providers.calls import Unavailable
from recovery.providers.open311 import addresses, documents, paging
from recovery.providers.open311.documents import Row, Shape, flag, text
from recovery.providers.open311.terms import Open311Terms
from recovery.providers.records import Attribute, Service

TYPES = ("realtime", "batch", "blackbox")


def fetch_services(terms: Open311Terms) -> list[Service]:
    """Raises Unavailable."""
    services: dict[str, Service] = {}
    for row in _fetch(terms, None, documents.SERVICES, "its list of services"):
        if code := text(row, "service_code"):
            kind = text(row, "type").lower()
            name = " ".join(text(row, "service_name").split()) or code
            service = Service(code, name, text(row, "description"), kind * (kind in TYPES), flag(row, "metadata"))
            services.setdefault(code, service)  # a service in two groups is listed twice
    return list(services.values())


def fetch_attributes(terms: Open311Terms, code: str) -> list[Attribute]:
    """Raises Unavailable."""
    subject = f"the definition of {code}"
    try:
        return read_attributes(_fetch(terms, code, documents.DEFINITIONS, subject))
    except documents.Unreadable:
        raise Unavailable(f"The service's reply for {subject} could not be read.") from None


def read_attributes(definitions: list[Row]) -> list[Attribute]:
    rows = [row for one in definitions[:1] for row in documents.rows(one.get("attributes") or [], documents.ATTRIBUTES)]
    rows.sort(key=lambda row: int(order) if (order := text(row, "order")[:9]).isdecimal() else 0)
    return [
        Attribute(
            code=code,
            label=text(row, "description") or code,
            hint=text(row, "datatype_description"),
            datatype=text(row, "datatype").lower(),
            required=flag(row, "required"),
            variable=flag(row, "variable", default=True),
            automated=bool(text(row, "automated")),
            values=_choices(row.get("values")),
        )
        for row in rows
        if (code := text(row, "code"))
    ]


def _choices(values: Any) -> dict[str, str]:
    rows = documents.rows(values or [], documents.VALUES)
    return {key: text(row, "name") or key for row in rows if (key := text(row, "key") or text(row, "name"))}


def _fetch(terms: Open311Terms, code: str | None, shape: Shape, subject: str) -> list[Row]:
    reply = reads.patiently(terms, partial(addresses.get, terms, "services", code))
    return paging.rows_in(reply, terms.format, shape, subject)
