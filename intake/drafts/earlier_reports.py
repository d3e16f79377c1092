"""Earlier reports that may be about the same problem. Only the ledger's guard decides; these inform a person."""

import math
import uuid
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from intake.drafts.validation import Checked
from intake.models import Place
from intake.places.positions import METRES_PER_DEGREE, metres_from
from recovery import lineage
from recovery.authority.models import Organization
from recovery.guard import earlier_reports, reported
from recovery.models import Operation
from recovery.rules.states import Action, State

NEARBY_METRES = 50
MOST = 5
MOST_NEIGHBOURS = 500


class Earlier(NamedTuple):
    operation: Operation
    why: str
    guarded: bool = False  # the ledger takes no new request unless a person says that it is a separate problem


def likely(organization: Organization, checked: Checked, now: datetime) -> list[Earlier]:
    amendments = organization.operations.filter(action=Action.AMEND, state=State.CONFIRMED)
    latest = amendments.filter(parent=OuterRef("pk")).order_by("-created_at")[:1]
    present = {f"present_{name}": Coalesce(Subquery(latest.values(name)), name) for name in ("asset", "category")}
    standing = reported(organization, now).select_related("payload").alias(**present)
    alike, location = standing.filter(Q(present_category=checked.category.code)), checked.content.get("location", {})
    found, elsewhere = [], []
    if checked.asset:
        same = earlier_reports(organization, asset=checked.asset.reference, category=checked.category.code, now=now)
        found += [Earlier(one, "Same asset and category", guarded=True) for one in same[:MOST]]
        elsewhere = [
            Earlier(one, "Same asset") for one in _on(organization, standing, [checked.asset.reference])[:MOST]
        ]
    if address := location.get("address"):
        there = list(alike.filter(pk__in=_placed(organization, Q(address__iexact=address)))[:MOST_NEIGHBOURS])
        # A request's address is its asset's street unless one was given. Two assets are not one for sharing a street.
        if not (checked.asset and checked.asset.street.casefold() == address.casefold()):
            there += _on(organization, alike, _assets(organization, Q(street__iexact=address)))[:MOST_NEIGHBOURS]
        still_there = (one for one in there if _address(one).casefold() == address.casefold())
        found += [Earlier(one, "Same address and category") for one in islice(still_there, MOST)]
    if "latitude" in location:
        here = location["latitude"], location["longitude"]
        box = _box_around(*here)
        near = [
            *_on(organization, alike, _assets(organization, box))[:MOST_NEIGHBOURS],
            *alike.filter(pk__in=_placed(organization, box))[:MOST_NEIGHBOURS],
        ]
        corrected = set(amendments.filter(parent__in=near).values_list("parent", flat=True))
        apart = [(_metres(here, one.corrected_content if one.pk in corrected else one.content), one) for one in near]
        for metres, one in sorted(apart, key=lambda pair: pair[0]):
            if metres <= NEARBY_METRES:
                found.append(Earlier(one, f"Same category, {metres:.0f} m away"))
    first: dict[object, Earlier] = {}
    for earlier in found + elsewhere:
        first.setdefault(earlier.operation.pk, earlier)
    return list(first.values())[:MOST]


def _on(organization: Organization, requests: QuerySet[Operation], assets: list[str]) -> QuerySet[Operation]:
    """Those that are on one of these assets now. Asking first which ever were lets an index do the work."""
    ever = organization.operations.filter(asset__in=assets).values_list(
        Coalesce("parent_id", "id", output_field=Operation._meta.pk)
    )
    return requests.filter(Q(present_asset__in=assets), pk__in=ever)


def _assets(organization: Organization, where: Q) -> list[str]:
    """Retired ones too, as their requests still stand."""
    return list(organization.assets.filter(where).order_by().values_list("reference", flat=True)[:MOST_NEIGHBOURS])


def _address(request: Operation) -> str:
    return request.corrected_content.get("location", {}).get("address", "")


def _placed(organization: Organization, where: Q) -> set[uuid.UUID]:
    places = Place.objects.filter(where, operation__organization=organization).order_by("-operation__created_at")
    return lineage.requests_from(places.values_list("pk", flat=True)[:MOST_NEIGHBOURS])


def _box_around(latitude: float, longitude: float) -> Q:
    high = NEARBY_METRES / METRES_PER_DEGREE
    wide = high / max(math.cos(math.radians(latitude)), 0.01)
    return Q(latitude__range=(latitude - high, latitude + high), longitude__range=(longitude - wide, longitude + wide))


def _metres(here: tuple[float, float], content: dict[str, Any]) -> float:
    there = content.get("location", {})
    return metres_from(here, there["latitude"], there["longitude"]) if "latitude" in there else math.inf
