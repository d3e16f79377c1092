"""Imports wards, and the boundary around them."""

from collections import defaultdict
from itertools import compress
from typing import TYPE_CHECKING, Any

from intake.imports import cells, names, positions
from intake.imports.columns import Columns
from intake.imports.kinds import Kind
from intake.imports.options import BadFile, BadRow
from intake.imports.tally import Entry, Result, quote, removal
from intake.places.models import Area
from recovery.models import Listing

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

UNNAMED = "Boundary"
FINEST = 1e-5  # degrees, about a metre: a survey's outline has far more points than a request's position needs


class Areas(Kind):
    label, key_name, id_field = "Areas: wards and the boundary", "Name", "code"
    extra_options = positions.OPTIONS
    fields = ("name", "code", "position")
    teaches_assistant = False
    usual_names = frozenset((*names.AREA_NAME, *names.AREA_CODE, *names.POINT))

    def read(self, columns: Columns) -> list[Entry]:
        self.positions = positions.Positions(columns, self.options)
        if self.positions.fields != ("position",):
            raise self.positions.doubt or BadFile("It has no outlines. Export the areas as GeoJSON or a shapefile.")
        for field, usual in (("name", names.AREA_NAME), ("code", names.AREA_CODE)):
            columns.recognize(field, usual)
            if found := [name for name in columns.free() if names.is_area_field(name, field)]:
                columns.chosen.setdefault(field, [max(found, key=columns.distinct)])
        self.is_alone = len(columns.table.rows) == 1
        if not (self.is_alone or columns["code"]):
            columns.require("name")
        self.parts: dict[str, list[BaseGeometry]] = defaultdict(list)
        entries = list(self.entries(columns, columns.values("name"), columns.values("code"), self.positions.cells()))
        self.outlines = {name: _joined(parts) for name, parts in self.parts.items()}
        middles = [(Entry(0, values={"latitude": 0, "longitude": 0}), _middle(one)) for one in self.outlines.values()]
        if middles:
            self.positions.check(middles, self.organization, self.tally)
        return entries

    def fill(self, entry: Entry, *row: Any) -> None:
        name, code, position = row
        entry.key = cells.bounded(name or code or (UNNAMED if self.is_alone else ""), name="name", most=200)
        shape = self.positions.shape(position, entry)
        if not entry.key:
            raise BadRow("It has no name.")
        if shape is None or (outline := _filled(shape)).is_empty:
            raise BadRow("It has no outline. A point, or a line that does not close, is no area.")
        if entry.key in self.parts:
            entry.skip("It is joined to the earlier part of that name.")
        self.parts[entry.key].append(outline)
        entry.values = {"code": code[:100]}

    def compare(self, entries: list[Entry]) -> None:
        import shapely

        stored = {(area.is_boundary, area.name): area for area in self.organization.areas.all()}
        boundary = self._boundary(stored)
        self.areas = []
        for entry in entries:
            outline, entry.values["is_boundary"] = self.outlines[entry.key], entry.key == boundary
            edges = dict(zip(("west", "south", "east", "north"), outline.bounds, strict=True))
            area = Area(name=entry.key, geometry=shapely.to_geojson(outline), **entry.values, **edges)
            area.organization = self.organization
            self.areas.append(area)
            if old := stored.pop((area.is_boundary, area.name), None):
                is_same = (old.geometry, old.code) == (area.geometry, area.code)
                entry.result = Result.UNCHANGED if is_same else Result.UPDATED
        is_whole = {True: bool(boundary), False: len(entries) > 1}  # one ward alone only redraws that ward
        self.gone = [area for area in stored.values() if is_whole[area.is_boundary]]
        if boundary:
            self.tally.notes.append(f"{quote(boundary)} is taken as the boundary.")
        if self.gone:
            self.tally.warnings.append(removal([area.name for area in self.gone], "area"))

    def _boundary(self, stored: dict[tuple[bool, str], Area]) -> str:
        """The area that holds all the others, or a file's only one unless that is a known ward."""
        name = max(self.outlines, key=lambda name: self.outlines[name].area, default="")
        others = [outline for other, outline in self.outlines.items() if other != name]
        if not others:
            return "" if (False, name) in stored else name
        return name if all(self.outlines[name].intersection(one).area > 0.9 * one.area for one in others) else ""

    def save(self, entries: list[Entry]) -> None:
        Area.objects.filter(pk__in=[area.pk for area in self.gone]).delete()
        Area.objects.bulk_create(
            self.areas,
            update_conflicts=True,
            unique_fields=["organization", "is_boundary", "name"],
            update_fields=["code", "geometry", "west", "south", "east", "north"],
        )
        self._place_earlier_requests()

    def _place_earlier_requests(self) -> None:
        """Those from before there were wards would be missing from each ward's figures. Their payloads stay."""
        import shapely

        unplaced = Listing.objects.filter(organization=self.organization, area="", latitude__isnull=False)
        if rows := list(unplaced.values_list("pk", "longitude", "latitude")):
            ids, east, north = zip(*rows, strict=True)
            for ward in (area.name for area in self.areas if not area.is_boundary):
                inside = compress(ids, shapely.contains_xy(self.outlines[ward], east, north))
                unplaced.filter(pk__in=list(inside)).update(area=ward, words=None)


def _filled(shape: "BaseGeometry") -> "BaseGeometry":
    """An outline may be drawn as a closed line, or cross itself."""
    import shapely

    if not shape.envelope.area or shapely.get_dimensions(shape) < 2:
        return shapely.build_area(shapely.node(shape)) if shape.length else shapely.Polygon()
    return shapely.make_valid(shape, method="structure", keep_collapsed=False)


def _joined(parts: list["BaseGeometry"]) -> "BaseGeometry":
    import shapely

    return shapely.union_all(parts).simplify(FINEST)


def _middle(outline: "BaseGeometry") -> tuple[float, float]:
    point = outline.representative_point()
    return point.y, point.x
