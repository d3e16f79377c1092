"""Finds the columns that say where each row is, and reads them as latitude and longitude."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from intake.imports import coordinates, grids, names, plausibility, shapes
from intake.imports.columns import MOST_CANDIDATES, Columns, flag
from intake.imports.coordinates import Point
from intake.imports.options import SWAPPED, BadFile, BadRow, Options
from intake.imports.tally import Entry, Tally, listed, plural, quote
from recovery.authority.models import Organization

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

OPTIONS = ("crs", "axes")
FIELDS = ("latitude", "longitude", "x", "y", "position")
_NAMES = {"longitude": names.LONGITUDE, "latitude": names.LATITUDE, "x": names.X, "y": names.Y}
_PLACEHOLDERS = {0, -1, 999, -999, 9999, -9999, 99999, -99999, 999999, -999999}
_LIKE_DEGREES = re.compile(r"(?<![\d:])\d{1,3}[.,]\d{5}")


@dataclass(frozen=True)
class _Source:
    """One of a file's ways to give a position."""

    fields: tuple[str, ...]
    names: list[str]

    @property
    def is_of_an_area(self) -> bool:
        return any(map(names.is_of_an_area, self.names))


class Positions:
    """Pass each of `cells()` to `read` for a point, or to `shape` for the whole geometry. Both are in WGS 84."""

    def __init__(self, columns: Columns, options: Options) -> None:
        self.columns, self.axes, self.swap = columns, options.axes, options.axes == SWAPPED
        self.grid = grids.Grid(options.crs) if options.crs else None
        self.fields: tuple[str, ...]
        self.doubt: BadFile | None = None
        self.notes: list[str] = []
        asked_for = self.grid or options.axes or options.reference_from_position or columns.chosen.keys() & FIELDS
        try:
            self._settle()
        except BadFile as doubt:
            if asked_for:
                raise
            # An asset is of use without its position, which a second import can add.
            self.doubt, self.fields = doubt, ()
            columns.chosen = {field: chosen for field, chosen in columns.chosen.items() if field not in FIELDS}

    @property
    def on_grid(self) -> bool:
        return bool(self.grid and self.grid.is_projected)

    def check(self, placed: list[tuple[Entry, Point]], organization: Organization, tally: Tally) -> None:
        is_known = bool(self.axes) or self.on_grid
        plausibility.check(placed, organization=organization, order_is_known=is_known, tally=tally)

    def _settle(self) -> None:
        self.fields = self._choose()
        self.names = [name for field in self.fields for name in self.columns[field]]
        table = self.columns.table
        stated = table.crs if self.names == [table.geometry] else ""
        if self.fields == ("position",) and not stated:
            stated = shapes.stated_system(self.columns.table.column(self.names[0]))
        if stated not in ("", "EPSG:4326") and not self.grid:
            self.grid = grids.Grid(stated, is_stated=True)
        if self.fields == ("position",):
            lon_first = names.key(self.names[0]).startswith(("lon", "lng"))
            self.x_first = self.on_grid or lon_first
        if self.fields and not self.grid:
            self._require_degrees()
        if self.grid and not self.fields:
            raise BadFile("A coordinate system was named, but no columns hold a position.", "--map x=… --map y=…")

    def _choose(self) -> tuple[str, ...]:
        columns = self.columns
        given = [field for field in FIELDS if field in columns.chosen]
        if given and not any(columns[field] for field in given):
            return ()
        if columns.table.geometry and not given:
            columns.chosen["position"] = [columns.table.geometry]
            return ("position",)
        ways = [("longitude", "latitude"), ("position",), ("x", "y")]
        if self.on_grid:
            ways.reverse()
        if given:
            ways = [way for way in ways if any(columns[field] for field in way)]
            if len(ways) > 1:
                raise BadFile("Choose one kind of position: latitude and longitude, x and y, or a single column.")
        found, halves = [], []
        for way in ways:
            parts = [columns[field] or self._named(field) for field in way]
            if all(parts):
                found.append(_Source(way, [part[0] for part in parts]))
            elif any(parts):
                halves.append((way[parts.index([])], (parts[0] or parts[1])[0]))
        if found:
            source = found[0] if given else self._likeliest(found)
            if source.fields == ("position",):
                columns.chosen["position"] = source.names
            for field in _NAMES.keys() & source.fields:
                columns.recognize(field, _NAMES[field], only=field in ("latitude", "longitude"))
            return source.fields
        for missing, present in halves:
            if given or missing in ("latitude", "longitude"):
                raise BadFile(
                    f"{quote(present)} is half of a position, and no column holds the {missing}.", flag(missing)
                )
        unread = [name for name in columns.free() if columns.mostly(name, _LIKE_DEGREES.search)]
        if sum(len(_LIKE_DEGREES.findall(columns.sample(name)[0])) for name in unread) > 1:
            raise BadFile(
                f"{listed(unread[:MOST_CANDIDATES])} may hold positions, under a name or in a form that is not known.",
                f"{flag('position')}, or {flag('x')} {flag('y')}",
            )
        return ()

    def _named(self, field: str) -> list[str]:
        """A column called "Location" holds coordinates in one register and "outside no. 4" in the next."""
        columns = self.columns
        if field != "position":
            return columns.named(_NAMES[field])
        named = [name for name in columns.named(names.POINT) if columns.mostly(name, _is_a_position)]
        return named or [name for name in columns.free() if columns.mostly(name, shapes.is_shape)]

    def _likeliest(self, found: list[_Source]) -> _Source:
        """A register may also give the middle of each asset's district. Its own position tells more rows apart."""
        found.sort(key=lambda source: (source.is_of_an_area, self._needs_a_system(source)))
        best = found[0]
        for other in found[1:]:
            both = [pair for pair in zip(self._rows(best), self._rows(other), strict=True) if all(map(all, pair))]
            if 2 * len({pair[0] for pair in both}) <= len({pair[1] for pair in both}) > 0:
                best = other
        if best.is_of_an_area:
            rows = list(filter(all, self._rows(best)))
            if len(set(rows)) < 0.9 * len(rows):
                raise BadFile(
                    f"{listed(best.names)} put {len(rows):,} rows on {plural(len(set(rows)), 'point')}, so they seem "
                    "to be the middle of an area. Name the columns to use them all the same.",
                    " ".join(map(flag, best.fields)),
                )
        if others := [name for source in found if source is not best for name in source.names]:
            self.notes.append(f"The position is taken from {listed(best.names)}, and not from {listed(others)}.")
        return best

    def _rows(self, source: _Source) -> Iterator[tuple[str, ...]]:
        return zip(*map(self.columns.table.column, source.names), strict=True)

    def _needs_a_system(self, source: _Source) -> bool:
        name = source.names[0]
        return not self.grid and self.columns.mostly(name, lambda cell: any(map(_is_on_a_grid, _parts(cell))))

    def cells(self) -> Iterator[tuple[str, ...]]:
        return zip(*(self.columns.values(field) for field in self.fields or ("position",)), strict=True)

    def _require_degrees(self) -> None:
        """Numbers on a grid fit many grids, so the system is asked for and never inferred."""
        sample = []
        for cells in islice((cells for cells in self.cells() if all(cells)), 1000):
            with suppress(BadRow):
                pair = self._pair(cells)
                if pair[0] != pair[1]:
                    sample.append((pair, all(map(_is_on_a_grid, pair))))
        beyond = [pair for pair, is_beyond in sample if is_beyond]
        if 2 * len(beyond) > len(sample):
            raise BadFile(
                f"The positions in {listed(self.names)}, such as {' and '.join(beyond[0])}, are not degrees. "
                "Name their coordinate system (the British National Grid is EPSG:27700).",
                grids.FLAG,
            )

    def _pair(self, cells: tuple[str, ...]) -> tuple[str, str]:
        pair = coordinates.split(cells[0], x_first=self.x_first) if len(cells) == 1 else (cells[0], cells[1])
        return (pair[1], pair[0]) if self.swap else pair

    def read(self, cells: tuple[str, ...], entry: Entry) -> Point | None:
        blank = [coordinates.is_blank(cell) for cell in cells]
        if all(blank):
            return None
        if any(blank):
            entry.warn(f"{quote(self.names[blank.index(True)])} is blank, so this position is not used.")
            return None
        pair = self._pair(cells)
        if self.on_grid:
            x, y = coordinates.grid_units(pair[0], "easting"), coordinates.grid_units(pair[1], "northing")
        else:
            x, y = coordinates.degrees(pair[0], "longitude", "EW"), coordinates.degrees(pair[1], "latitude", "NS")
        if x == y and x in _PLACEHOLDERS:
            entry.warn(f"{x:g}, {y:g} stands for “not known”, so it is not used.")
            return None
        if not self.on_grid:
            for name, text, value, most in (("latitude", pair[1], y, 90), ("longitude", pair[0], x, 180)):
                if abs(value) > most:
                    raise BadRow(f"The {name} {quote(text)} is not between -{most} and {most}.")
        return self.grid.convert(x, y) if self.grid else (y, x)

    def shape(self, cells: tuple[str, ...], entry: Entry) -> "BaseGeometry | None":
        """With the longitude as x. It is refused or left out wherever a point on it would be."""
        import shapely

        if not (point := self.read(cells, entry)):
            return None
        if len(cells) > 1 or not shapes.is_shape(cells[0]):
            return shapely.Point(point[::-1])
        return shapely.transform(shapes.parse(cells[0]), self._in_degrees)

    def _in_degrees(self, points: Any) -> Any:
        x, y = points.T[::-1] if self.swap else points.T
        x, y = self.grid.transform(x, y) if self.grid else (x, y)
        if not ((abs(x) <= 180).all() and (abs(y) <= 90).all()):
            raise BadRow("Part of its shape lies off the map.")
        points[:, 0], points[:, 1] = x.copy(), y.copy()
        return points


def _parts(text: str) -> tuple[str, ...]:
    """The x and y in a cell, or else the cell."""
    with suppress(BadRow):
        return coordinates.split(text, x_first=True)
    return (text,)


def _is_a_position(text: str) -> bool:
    return len(_parts(text)) == 2


def _is_on_a_grid(text: str) -> bool:
    with suppress(BadRow):
        return abs(coordinates.degrees(text, "", "NS")) > 180
    with suppress(BadRow):
        return abs(coordinates.grid_units(text, "")) > 180
    return False
