"""Each provider's secrets and read access. Nothing here writes to a provider."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import partial

from portal.doctor.findings import Finding, fault, ok, warning
from recovery import clock, providers
from recovery.models import Provider, Switches
from recovery.providers import credentials, intake_v1, reads
from recovery.providers.calls import Unavailable
from recovery.providers.transport import Reply
from recovery.rules.contract import Terms


def all_providers() -> Iterator[Finding]:
    for provider in Provider.objects.select_related("contract"):
        subject = f"provider {provider.name}"
        missing = list(_secrets(subject, provider.terms))
        yield from missing or _read_access(subject, provider.terms)
        if provider.probe_at:
            advice = "It resumes by itself after one send succeeds. Check the service and the write token."
            yield warning(subject, "Sending is paused, because writes have failed.", advice)
        for use in provider.switches.select_related("organization"):
            if off := [name for name in Switches.NAMES if not getattr(use, name)]:
                text = f"Switched off for {use.organization.slug}: {', '.join(off)}."
                yield warning(subject, text, "Once the cause is gone, switch it on again in the review pages.")


def _secrets(subject: str, terms: Terms) -> Iterator[Finding]:
    for name in credentials.variables(terms):
        try:
            credentials.secret(name)
        except credentials.MissingCredential as error:
            yield fault(subject, str(error), "Set it for the web server, the workers and the scheduler.")


def _read_access(subject: str, terms: Terms) -> Iterator[Finding]:
    before, reply = clock.now(), None
    try:
        if terms.protocol == "intake-v1":
            reply = _ask_for_nothing(terms)
        elif terms.offers.lookup or terms.offers.listing:
            _list_nothing(terms, before)
        else:
            yield warning(subject, "It offers nothing to read, so it was not tried.", "Watch its first request.")
            return
    except Unavailable as error:
        token = terms.read_token_env or terms.write_token_env
        yield fault(subject, str(error), f"Check that this host can reach {terms.url}, and that {token} is current.")
        return
    yield ok(subject, f"{terms.url} can be read.")
    if reply and (apart := _clock_error(reply, before, clock.now())) > terms.offers.clock_skew:
        text = f"Its clock is at least {apart:.0f} s out, and its contract allows {terms.offers.clock_skew:g} s."
        yield fault(subject, text, "Have both clocks set by NTP, or raise clock_skew. Safe replays depend on it.")


def _ask_for_nothing(terms: Terms) -> Reply:
    """Only a service that has accepted the token says, in the protocol's own words, that it has no such thing."""
    path = f"/{'operations' if terms.offers.lookup else 'requests'}/{uuid.uuid4()}"
    reply = reads.once(terms, partial(intake_v1.read, terms, path))
    if not intake_v1.is_not_found(reply):
        raise reads.unexpected(reply, "a lookup")
    return reply


def _list_nothing(terms: Terms, now: datetime) -> None:
    """In a thread, because a listing waits for minutes on a busy service."""
    ended: list[Exception | None] = []

    def first_page() -> None:
        try:
            next(providers.listing_of(terms).pages(terms, now, now), None)
            ended.append(None)
        except Exception as error:
            ended.append(error)

    thread = threading.Thread(target=first_page, daemon=True)
    thread.start()
    thread.join(terms.budget.call_timeout + 2)
    if error := ended[0] if ended else Unavailable("The service is busy, or did not answer in time."):
        raise error


def _clock_error(reply: Reply, before: datetime, after: datetime) -> float:
    """The least that the two clocks can differ by. Date is in whole seconds, and servers renew it once a second."""
    with suppress(ValueError, TypeError):
        theirs = parsedate_to_datetime(reply.headers.get("Date", ""))
        return max(before - theirs - timedelta(seconds=2), theirs - after).total_seconds()
    return 0
