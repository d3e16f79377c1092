from urllib.parse import quote

import httpx

from recovery.providers import credentials
from recovery.providers.open311.terms import Open311Terms


def url(terms: Open311Terms, resource: str, item: str | None = None) -> str:
    path = resource if item is None else f"{resource}/{quote(item, safe='')}"
    return f"{terms.url}/{path}.{terms.format}"


def jurisdiction(terms: Open311Terms) -> dict[str, str]:
    return {"jurisdiction_id": terms.jurisdiction_id} if terms.jurisdiction_id else {}


def get(
    terms: Open311Terms, resource: str, item: str | None = None, query: dict[str, str] | None = None
) -> httpx.Request:
    """A read's key travels in its address, where logs keep it, so the key that can write is never used for one."""
    key = {"api_key": credentials.secret(terms.read_token_env)} if terms.read_token_env else {}
    return httpx.Request("GET", url(terms, resource, item), params=jurisdiction(terms) | key | (query or {}))
