"""Spots an agent's draft that would repeat a request.

After a time-out an agent often starts again, in other words and perhaps with another category or address. So this is
stricter than the ledger's guard. It only ever leaves a draft for a person, who can say that it is a separate problem.
"""

import math
from datetime import timedelta

from django.db.models import Q

from intake import catalogue
from intake.agents import own
from intake.assistant.assets import METRES_A_DEGREE
from intake.assistant.words import words
from intake.models import Asset, Draft
from recovery import clock, queries
from recovery.authority.access import Access
from recovery.models import Operation

# How long after a request is settled its agent may still be trying.
STILL_TRYING = timedelta(hours=1)
APART_METRES = 100


def repeated_by(access: Access, draft: Draft) -> Operation | None:
    organization, now = access.organization, clock.now()
    asset = catalogue.find_asset(organization, draft.asset) if draft.asset else None
    if asset:
        reported = queries.earlier_reports(organization, asset=asset.reference, category=draft.category, now=now)
        if earlier := reported.first():
            return earlier
    lately = queries.reported(organization, now).filter(
        Q(settled_at=None) | Q(settled_at__gt=now - STILL_TRYING) | ~Q(held_reason=""),
        author=access.user,
        draft__in=own.agents_drafts(access),
    )
    return next((one for one in lately.select_related("payload") if _may_be_same(draft, asset, one)), None)


def _may_be_same(draft: Draft, asset: Asset | None, earlier: Operation) -> bool:
    if asset and earlier.asset:
        return asset.reference == earlier.asset
    there = earlier.content.get("location", {})
    here = asset if asset and draft.latitude is None else draft
    if here.latitude is not None and here.longitude is not None and "latitude" in there:
        east = (here.longitude - there["longitude"]) * math.cos(math.radians(here.latitude))
        return METRES_A_DEGREE * math.hypot(here.latitude - there["latitude"], east) <= APART_METRES
    # One place can be put in many ways, so different words do not show that the places differ.
    address = set(words(asset.street if asset and not draft.address else draft.address))
    return draft.category == earlier.category or bool(address and address == set(words(there.get("address", ""))))
