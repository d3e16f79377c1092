"""A provider's secrets. They are named in its file, read from the environment, and never stored."""

import json
import os
from dataclasses import replace
from html import escape
from urllib.parse import quote, quote_plus

from recovery.rules.contract import Terms
from recovery.rules.outcomes import Result
from recovery.rules.payload import clean_text

REDACTED = "[redacted]"
DETAIL_LIMIT = 500
# Replies are read up to a larger cap, and kept up to this one.
EVIDENCE_LIMIT = 16 * 1024


class MissingCredential(Exception):
    pass


def secret(variable: str | None) -> str:
    value = os.environ.get(variable or "", "").strip()
    if not value:
        raise MissingCredential(f"The environment variable {variable} is not set.")
    if not _is_usable(value):
        raise MissingCredential(f"The environment variable {variable} holds characters that a header cannot carry.")
    return value


def variables(terms: Terms) -> list[str]:
    return [name for name in (terms.write_token_env, terms.read_token_env, terms.webhook_secret_env) if name]


def scrub(result: Result, terms: Terms) -> Result:
    """Make a result fit to store. Error pages echo request headers, so our secrets are taken out first."""
    body, detail = result.body, result.detail
    wholes = [os.environ.get(name, "").strip() for name in variables(terms)]
    # A webhook's variable holds several secrets while they are rotated. One that is not ASCII is never sent.
    for value in filter(_is_usable, [*wholes, *os.environ.get(terms.webhook_secret_env or "", "").split()]):
        as_json = json.dumps(value)[1:-1]
        for spelling in {value, quote(value), quote_plus(value), escape(value), as_json, as_json.replace("/", "\\/")}:
            body = body.replace(spelling.encode(), REDACTED.encode())
            detail = detail.replace(spelling, REDACTED)
    return replace(result, body=body[:EVIDENCE_LIMIT], detail=clean_text(detail)[:DETAIL_LIMIT])


def _is_usable(value: str) -> bool:
    return bool(value) and value.isascii() and value.isprintable()
