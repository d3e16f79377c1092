"""The records of an Open311 provider, for the audit."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from recovery.providers import reads
from recovery.providers.open311 import addresses, documents, lookups, paging
from recovery.providers.records import Record
from recovery.providers.transport import Reply
from recovery.rules.contract import Terms


def pages(terms: Terms, since: datetime, until: datetime) -> Iterator[list[Record]]:
    def fetch(query: dict[str, str]) -> Reply:
        return reads.patiently(terms, partial(addresses.get, terms, "requests", query=query))

    return paging.pages(fetch, terms.format, documents.REQUESTS, since, until)


def still_has(terms: Terms, operation_id: str, request_id: str) -> bool:
    reply = reads.patiently(terms, partial(addresses.get, terms, "requests", request_id))
    # The list was just read at this address, so here any 404 is the service's own.
    return reply.status != 404 and lookups.request_in(reply, terms, request_id) is not None
