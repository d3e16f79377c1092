"""What serves until places are imported: the register's streets, and the addresses of earlier requests."""

from datetime import timedelta
from functools import reduce
from operator import or_

from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from intake.places import loading
from intake.places import vocabulary as v
from intake.places.entries import Kind, Known
from intake.places.lifting import lift
from intake.places.models import Source
from intake.places.sentence import Sentence
from intake.places.survey import Survey
from intake.places.wording import houses_in, key_of, numbers_for
from recovery import database, queries
from recovery.authority.access import Access
from recovery.authority.models import Organization, Scope
from recovery.models import Listing

MOST_EARLIER = 50
MOST_WORDS = 4
REMEMBERED = timedelta(days=90)
_LOCK = 0x706C6131


def register_streets(organization: Organization, source: Source | None) -> Source | None:
    """Loads them again if an asset has changed since. While one request does that, others use the old ones."""
    latest = organization.assets.aggregate(latest=Max("updated_at"))["latest"]
    if latest == (source and source.register_at):
        return source
    with transaction.atomic():
        if database.rows("SELECT pg_try_advisory_xact_lock(%s, %s)", [_LOCK, organization.pk]) != [(True,)]:
            return source
        survey, assets = Survey(), organization.assets.filter(is_active=True).exclude(street="").order_by()
        for street, latitude, longitude in assets.values_list("street", "latitude", "longitude"):
            survey.street(street, [] if latitude is None or longitude is None else [(latitude, longitude)])
        source = loading.replace(organization, Source.Origin.REGISTER, list(survey.entries()))
        source.register_at = latest
        source.save(update_fields=["register_at"])
    return source


def earlier_addresses(access: Access, sentence: Sentence) -> list[Known]:
    """Those that share a word with where the sentence says. They are never copied, so erasing a request ends them."""
    leads = v.AT_LANDMARK | v.ON_STREET
    words = [
        word.typed
        for at, word in enumerate(sentence.words)
        if len(word.typed) > 2
        and word.key not in v.FILLERS | v.DETERMINERS | v.STREET_TYPES | leads
        and (sentence.key(at + 1) in v.STREET_TYPES or (sentence.cue(at) in leads and word.key not in v.ORDINARY))
    ]
    return earlier(access, reduce(or_, (Q(address__icontains=word) for word in words[:MOST_WORDS]))) if words else []


def earlier(access: Access, where: Q) -> list[Known]:
    """Only from requests that this person may read."""
    if access.token and Scope.READ not in access.token.scopes:
        return []
    lately = queries.listings(access).filter(created_at__gt=timezone.now() - REMEMBERED).exclude(address="")
    known: dict[tuple[str, str], Known] = {}
    for place in lately.filter(where)[:MOST_EARLIER]:
        for one in _entries(place):
            same = one.key, one.name.casefold() if one.numbers else ""
            if same not in known or (one.position and not known[same].position):
                known[same] = one
    return list(known.values())


def _entries(place: Listing) -> list[Known]:
    lifted, here = lift(Sentence(f"on {place.address}")), (place.latitude, place.longitude)
    if lifted is None or lifted.kind == Kind.JUNCTION:
        return [Known(Kind.LANDMARK, place.address, key, *here)] if (key := key_of(place.address)) else []
    number, street = lifted.name.split(" ", 1) if lifted.kind == Kind.ADDRESS else ("", lifted.name)
    entries = [Known(Kind.STREET, street, key_of(street), *here)]
    if number:
        numbers = numbers_for(houses_in(number), two_parts=False)
        entries.append(Known(Kind.ADDRESS, lifted.name, key_of(street), *here, numbers=numbers))
    return entries
