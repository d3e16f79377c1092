"""Imports an OpenStreetMap extract, or a council's own address list. Each replaces the last of its own sort."""

import re
from typing import Any

from intake.imports import cells, names, positions
from intake.imports.columns import Columns, flag
from intake.imports.kinds import Kind
from intake.imports.limits import MEGABYTE
from intake.imports.options import BadFile
from intake.imports.tally import Entry, Result, removal
from intake.places import loading, models, osm, postal
from intake.places.entries import Known
from intake.places.survey import LONGEST_NAME, Survey

_TEXTS = ("number", "street", "name", "postcode", "locality")
_HAS_A_NUMBER = re.compile(r"\b\d+[a-z]?\b", re.IGNORECASE)
_POINT_ZERO = re.compile(r"^(\d+)[.,]0(?=[A-Za-z]?$)")  # a column of numbers with gaps is often exported as 12.0


class Places(Kind):
    label, key_name, id_field = "Places: an OpenStreetMap extract, or an address list", "Place", "address"
    extra_options = positions.OPTIONS
    most_bytes = 200 * MEGABYTE
    fields = ("address", *_TEXTS, *positions.FIELDS)
    teaches_assistant = False
    usual_names = frozenset(
        (*names.HOUSE_NUMBER, *names.STREET, *names.FULL_ADDRESS, *names.POSTCODE, *names.COORDINATES, *names.POINT)
    )

    def read_whole(self, data: bytes) -> list[Entry] | None:
        self.origin = models.Source.Origin.LIST
        self.shapes: list[loading.Drawn] | None = None
        if not osm.format_of(data):
            return None
        self.origin, self.tally.source = models.Source.Origin.OSM, "an OpenStreetMap extract"
        try:
            extract = osm.Extract(data, lambda done: self.progress("Reading the extract", done, 0))
        except osm.Damaged:
            raise BadFile("The OpenStreetMap extract is damaged, or was cut short. Download it again.") from None
        self.shapes = extract.shapes
        self._list(extract.survey)
        if not self.known:
            raise BadFile("The extract has no named street, address or place.")
        rows = dict.fromkeys((one.name, one.kind, one.latitude, one.longitude) for one in self.known)
        return [
            Entry(row, name, {"kind": kind, "latitude": latitude, "longitude": longitude})
            for row, (name, kind, latitude, longitude) in enumerate(rows, 1)
        ]

    def read(self, columns: Columns) -> list[Entry]:
        self.positions = positions.Positions(columns, self.options)
        if self.positions.doubt:
            raise self.positions.doubt
        if not self.positions.fields:
            raise BadFile("No column gives a position. Choose the columns.", f"{flag('latitude')} {flag('longitude')}")
        _choose_columns(columns)
        texts = [columns.values("address"), columns.values("number", "")]
        texts += [columns.values(field, " ") for field in _TEXTS[1:]]
        entries = list(self.entries(columns, self.positions.cells(), *texts))
        self.tally.notes += self.positions.notes
        if placed := [(entry, _position(entry)) for entry in entries if entry.is_usable]:
            self.positions.check(placed, self.organization, self.tally)
        survey = Survey()
        for entry, position in placed:
            if "latitude" in entry.values:
                postal.Address(*map(entry.values.pop, _TEXTS)).add_to(survey, position)
            else:
                entry.skip(entry.warning)
        self._list(survey)
        return entries

    def fill(self, entry: Entry, *row: Any) -> None:
        position, whole, *parts = row
        read = postal.parse(whole)
        given = (_POINT_ZERO.sub(r"\1", part) or other for part, other in zip(parts, read, strict=True))
        address = postal.Address(*(cells.bounded(one, name="text", most=LONGEST_NAME) if one else "" for one in given))
        address = address.in_usual_case()
        entry.key = f"{address.number} {address.street}".strip() or address.name or address.postcode
        if not entry.key:
            entry.skip("It has no street, name or postcode.")
        elif point := self.positions.read(position, entry):
            entry.values = address._asdict() | {"latitude": point[0], "longitude": point[1]}
        else:
            entry.skip(entry.warning or "It has no position.")

    def _list(self, survey: Survey) -> None:
        self.progress("Working out the streets", 0, 0)
        self.known: list[Known] = list(survey.entries())
        self.tally.notes.append(f"It gives {loading.contents_of(self.known) or 'no place'}.")

    def compare(self, entries: list[Entry]) -> None:
        if source := self.organization.place_sources.filter(origin=self.origin).first():
            self.tally.notes.append(f"It replaces those of {source.loaded_at:%-d %B %Y}: {source.contents}.")
            before = set(models.Entry.objects.filter(source=source).values_list("name", "latitude", "longitude"))
            after = {(one.name, one.latitude, one.longitude) for one in self.known}
            stored, moved = ({name for name, _, _ in found} for found in (before, before ^ after))
            for entry in entries:
                if entry.key in stored:
                    entry.result = Result.UPDATED if entry.key in moved else Result.UNCHANGED
            if gone := sorted(stored - {one.name for one in self.known}):
                self.tally.warnings.append(removal(gone, "place"))

    def save(self, entries: list[Entry]) -> None:
        loading.replace(self.organization, self.origin, self.known, self.shapes)


def _choose_columns(columns: Columns) -> None:
    """Lists give a number, its letter, and the words of a street in columns of their own, or all in one."""
    is_chosen = set(columns.chosen)
    columns.recognize("postcode", names.POSTCODE)
    columns.recognize("locality", names.LOCALITY, fits=cells.has_a_word)
    columns.recognize("name", names.BUILDING, fits=cells.has_a_word)
    columns.recognize("number", names.HOUSE_NUMBER, fits=lambda cell: cell[0].isdigit())
    if not columns["number"]:
        wholes = columns.named((*names.FULL_ADDRESS, *names.STREET))
        if found := [name for name in wholes if any(map(_HAS_A_NUMBER.search, columns.sample(name)))]:
            columns.chosen.setdefault("address", found[:1])
    columns.recognize("street", names.OWN_STREET, fits=lambda cell: any(map(str.isalpha, cell)))
    if not columns["street"]:
        columns.recognize("address", (*names.FULL_ADDRESS, *names.STREET), fits=cells.has_a_word)
    if columns["number"] and "number" not in is_chosen:
        columns.chosen["number"] += columns.named(names.HOUSE_LETTER)[:1]
    if columns["street"] and "street" not in is_chosen:
        before, kind, after = (columns.named(usual)[:1] for usual in names.STREET_PARTS)
        columns.chosen["street"] = [*before, *columns["street"], *kind, *after]
    if not (columns["address"] or columns["name"] or columns["postcode"]):
        columns.require("street")


def _position(entry: Entry) -> tuple[float, float]:
    return entry.values["latitude"], entry.values["longitude"]
