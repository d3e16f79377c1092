"""What a map draws, for the part of the town that is in view."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import BooleanField, F, Func, Value

from intake.places.models import BOUNDS, Shape, Source, box
from recovery.authority.models import Organization

CREDIT = "© OpenStreetMap contributors"
MOST = 5000


class View(NamedTuple):
    west: float
    south: float
    east: float
    north: float


def within(organization: Organization, view: View, layers: Iterable[str] = Shape.Layer.values) -> dict[str, Any]:
    """A GeoJSON FeatureCollection. Where there are too many, the smallest are left out."""
    overlaps = Func(
        BOUNDS, box(*map(Value, view)), template="%(expressions)s", arg_joiner=" && ", output_field=BooleanField()
    )
    shapes = Shape.objects.filter(overlaps, source__organization=organization, layer__in=layers)
    largest = shapes.order_by(F("west") - F("east") + F("south") - F("north"))[:MOST]
    features = [
        {"type": "Feature", "properties": {"layer": layer, "name": name}, "geometry": json.loads(geometry)}
        for layer, name, geometry in largest.values_list("layer", "name", "geometry")
    ]
    is_borrowed = organization.place_sources.filter(origin=Source.Origin.OSM).exists()
    return {"type": "FeatureCollection", "features": features, "attribution": CREDIT if is_borrowed else ""}
