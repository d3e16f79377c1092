"""The records of an Open311 provider, for the audit."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial

from recovery.providers import reads
from recovery.providers.open311 import addresses, documents, lookups, paging
from recovery.providers.open311.terms import Open311Terms
from recovery.providers.records import Record
from recovery.providers.transport import Reply


def pages(
    terms: Open311Terms, since: datetime, until: datetime, *, read: Callable[..., Reply] = reads.patiently
) -> Iterator[list[Record]]:
    def fetch(query: dict[str, str]) -> Reply:
        return read(terms, partial(addresses.get, terms, "requests", query=query))

    return paging.pages(fetch, terms.format, documents.REQUESTS, since, until)


def probe(terms: Open311Terms) -> None:
    next(pages(terms, now := datetime.now(UTC), now, read=reads.once), None)


def still_has(terms: Open311Terms, operation_id: str, request_id: str) -> bool:
    reply = reads.patiently(terms, partial(addresses.get, terms, "requests", request_id))
    # The list was just read at this address, so here any 404 is the service's own.
    return reply.status != 404 and lookups.request_in(reply, terms, request_id) is not None
