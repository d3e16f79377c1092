"""One search for a caller who rings back, with whatever they remember."""

import re

from django.db.models import Q, QuerySet

from intake.catalogue import catalogue
from intake.models import PHONE_DIGITS, Place
from recovery import lineage, queries
from recovery.authority.access import Access
from recovery.models import Event, Operation
from recovery.rules.payload import clean_text
from recovery.rules.reasons import Reason

SEARCH_LIMIT = 200
FEWEST_DIGITS = 6
LAST_DIGITS = 9  # so that +44 1632 960001 and 01632 960001 are the same number


def search(access: Access, text: str) -> QuerySet[Operation]:
    """By our reference, the request number, the asset, its street, an address, the caller, or the note of a call."""
    organization, text = access.organization, " ".join(clean_text(text[:SEARCH_LIMIT]).split())
    words = text.replace(",", " ").split()[: catalogue.MOST_WORDS]
    if not words:
        return Operation.objects.none()
    assets = catalogue.search_assets(organization, text).values_list("reference", flat=True)[: queries.MOST_FOUND]
    callers = organization.callers.exclude(operation=None).alias(digits=PHONE_DIGITS)
    as_caller = Q(*(Q(name__icontains=word) for word in words)) | Q(email__iexact=text)
    if len(digits := re.sub(r"\D", "", text)) >= FEWEST_DIGITS:
        as_caller |= Q(digits__contains=digits[-LAST_DIGITS:])
    places = Place.objects.filter(*(Q(address__icontains=word) for word in words), operation__organization=organization)
    calls = Event.objects.filter(*(Q(note__icontains=word) for word in words), reason=Reason.PHONED).exclude(actor=None)
    searches = [
        calls.filter(operation__organization=organization).order_by("-created_at").values_list("operation", flat=True),
        organization.operations.filter(asset__in=list(assets)).order_by("-created_at").values_list("pk", flat=True),
        callers.filter(as_caller).order_by("-pk").values_list("operation", flat=True),
        places.order_by("-operation__created_at").values_list("operation", flat=True),
    ]
    found = queries.named_by(organization, text) + [pk for some in searches for pk in some[: queries.MOST_FOUND]]
    return queries.operations(access).filter(pk__in=lineage.requests_from(found))
