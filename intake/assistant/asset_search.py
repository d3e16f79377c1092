"""Finds assets in an organization's register, through an index that follows the register's changes."""

import functools
import time

from django.db.models import Count, Max, Sum
from django.db.models.functions import Extract

from intake.assistant.cache import Kept
from intake.assistant.engine.assets import AssetIndex, AssetRow, names_kind
from intake.assistant.schemas import Position, SuggestedAsset
from intake.catalogue import catalogue
from intake.models import Asset
from recovery.authority.models import Organization

RECOUNT_SECONDS = 600
SPARE = 10  # stand in for matches that were deleted since the index was built
CLEAR_LEAD = 1.0
NAMED = 10  # a short bare number scores less: it may be a house
DESCRIBED = 6  # a street's whole name, and more

_indexes: Kept[AssetIndex] = Kept()


def find_assets(
    organization: Organization, text: str, position: Position | None = None, limit: int = 8, hint: str = ""
) -> list[SuggestedAsset]:
    matches = _index(organization).search(text, position, limit + SPARE, hint)
    assets = catalogue.assets(organization).order_by().in_bulk([match.id for match in matches])
    return [
        SuggestedAsset(
            reference=asset.reference,
            description=asset.description,
            street=asset.street,
            reasons=list(match.reasons),
            metres=None if match.metres is None else round(match.metres),
            score=match.score,
        )
        for match in matches
        if (asset := assets.get(match.id))
    ][:limit]


def clearly_meant(text: str, found: list[SuggestedAsset]) -> SuggestedAsset | None:
    """The asset that is safe to preselect. A street alone, or a near miss, makes only a guess."""
    if not found or (len(found) > 1 and found[0].score - found[1].score < CLEAR_LEAD):
        return None
    first = found[0]
    named = "reference" in first.reasons and first.score >= NAMED
    described = "street" in first.reasons and first.score >= DESCRIBED and names_kind(text, first.description)
    return first if named or described else None


def _index(organization: Organization) -> AssetIndex:
    latest = organization.assets.aggregate(latest=Max("updated_at"))["latest"]
    stamp = latest, _recount(organization.pk, latest, time.monotonic() // RECOUNT_SECONDS)
    rows = catalogue.assets(organization).order_by("pk").values_list(*AssetRow._fields)
    return _indexes.get(organization.pk, stamp, lambda: AssetIndex(rows))


@functools.lru_cache(maxsize=64)
def _recount(organization_id: int, latest: object, period: float) -> tuple[object, ...]:
    """Catches a long import that commits after a later edit. It reads every row, so it is done once a period."""
    active = Asset.objects.filter(organization=organization_id, is_active=True)
    return tuple(active.aggregate(count=Count("*"), times=Sum(Extract("updated_at", "epoch"))).values())
