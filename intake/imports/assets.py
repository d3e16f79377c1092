"""Imports an asset register."""

from typing import Any

from django.db import connection
from django.utils import timezone

from intake.imports import activity, cells, names, plausibility, positions, references
from intake.imports.columns import MOST_CANDIDATES, Columns, flag
from intake.imports.coordinates import Point, is_blank, kilometres
from intake.imports.kinds import Kind, match_stored, settle_repeats
from intake.imports.options import BadFile
from intake.imports.tally import Entry, Result, listed, plural, quote
from intake.models import Asset

LONGEST = {name: Asset._meta.get_field(name).max_length or 0 for name in ("reference", "description", "street")}  # type: ignore[union-attr]
DEFAULTS = {"description": "", "street": "", "latitude": None, "longitude": None, "is_active": True}
SAME_SPOT = 0.001  # kilometres
# bulk_create would spend most of a large import building model instances.
_UPSERT = f"""
    INSERT INTO {Asset._meta.db_table} (organization_id, updated_at, reference, {", ".join(DEFAULTS)})
    SELECT %s, %s, * FROM unnest(%s::text[], %s::text[], %s::text[], %s::float8[], %s::float8[], %s::bool[])
    ON CONFLICT (organization_id, reference) DO UPDATE
    SET updated_at = excluded.updated_at, {", ".join(f"{name} = excluded.{name}" for name in DEFAULTS)}
"""


class Assets(Kind):
    label, key_name, id_field = "Assets", "Reference", "reference"
    extra_options = (*positions.OPTIONS, "prefix", "reference_from_position")
    fields = ("reference", "description", "street", *positions.FIELDS, "active")
    teaches_assistant = False  # it reads the register as it stands
    usual_names = frozenset(
        (*names.REFERENCE, *names.DESCRIPTION, *names.DETAILS, *names.STREET, *names.ACTIVE, *names.ROW_NUMBERS)
    ) | {*names.COORDINATES, *names.POINT, *names.NOTES}

    def knows(self, name: str) -> bool:
        return super().knows(name) or (len(names.words(name)) <= 3 and names.suggests_an_id(name))

    def read(self, columns: Columns) -> list[Entry]:
        self.columns, self.positions = columns, positions.Positions(columns, self.options)
        columns.recognize("street", names.STREET, fits=lambda cell: any(map(str.isalpha, cell)))  # not a street's code
        if doubt := self.positions.doubt:  # said first, since it may be why no reference can be found
            self.tally.warnings.append(f"No position is set or changed. {doubt} In the command, use {doubt.flag}.")
        self._choose_reference()
        self._choose_description()
        activity.choose_column(columns, self.tally)
        self.is_active = activity.reader(columns)

        texts = [columns.values(field) for field in ("description", "street", "active")]
        entries = list(self.entries(columns, columns.values("reference", "-"), *texts, self.positions.cells()))
        self._check_positions([entry for entry in entries if entry.is_usable])
        settle_repeats(entries, "reference")
        return entries

    def _choose_reference(self) -> None:
        self.may_be_renumbered, placed = False, bool(self.positions.fields)
        if not self.options.reference_from_position:
            self.may_be_renumbered = references.choose_column(self.columns, tally=self.tally, has_positions=placed)
        elif self.columns["reference"] or not placed:
            raise BadFile("References can be made from positions only with position columns and no id column.")
        else:
            self.tally.notes.append("Each reference is made from the position, so an asset that moves is a new one.")

    def _choose_description(self) -> None:
        columns = self.columns
        columns.recognize("description", names.DESCRIPTION, fits=cells.has_a_word)
        for usual in (names.DETAILS, names.NOTES):
            if found := [name for name in columns.named(usual) if columns.mostly(name, cells.has_a_word)]:
                columns.chosen.setdefault("description", found)

    def fill(self, entry: Entry, *row: Any) -> None:
        reference, description, street, active, position = row
        if not self.options.reference_from_position:
            entry.key = self._prefixed(cells.identifier(reference, name="reference", most=LONGEST["reference"]))
        for field, text in (("description", description), ("street", street)):
            if self.columns[field]:
                entry.values[field] = cells.shortened(text, name=field, most=LONGEST[field], entry=entry)
        if self.positions.fields:
            point = self.positions.read(position, entry)
            if point or all(map(is_blank, position)):  # a position that is of no use does not erase a stored one
                entry.values["latitude"], entry.values["longitude"] = point or (None, None)
            if self.options.reference_from_position:
                entry.key = self._prefixed(references.at(point))
        if active:
            entry.values["is_active"] = self.is_active(active)

    def _prefixed(self, reference: str) -> str:
        return cells.bounded(self.options.prefix + reference, name="reference", most=LONGEST["reference"])

    def _check_positions(self, entries: list[Entry]) -> None:
        placed = [(entry, point) for entry in entries if (point := _point(entry.values))]
        grid, notes = self.positions.grid, self.tally.notes
        notes += self.positions.notes
        if not (self.positions.fields or self.positions.doubt):
            notes.append("No column gives a position, so none is set or changed.")
        elif self.positions.fields and len(placed) < len(entries):
            notes.append(f"There is no position in {plural(len(entries) - len(placed), 'row')}.")
        if grid:
            notes.append(f"Positions are converted from {grid.name}.")
        elif self.positions.fields == ("x", "y"):
            notes.append(f"{listed(self.positions.names)} are read as degrees.")
        if placed:
            self.positions.check(placed, self.organization, self.tally)
            plausibility.check_crowding([point for _, point in placed], self.tally)
        for entry, _ in placed if self.options.reference_from_position else ():
            if not _point(entry.values):  # once corrected, it would come back as a second asset
                entry.reject(f"{entry.warning} No reference can be made from it.")

    def compare(self, entries: list[Entry]) -> None:
        rows = self.organization.assets.order_by().values("reference", *DEFAULTS)
        self.stored: dict[str, dict[str, Any]] = {row["reference"]: row for row in rows}
        match_stored(entries, self.stored)
        absent = self.stored.keys() - {entry.key for entry in entries}
        padded = {references.unpadded(key): key for key in absent}
        for entry in entries:
            if entry.result == Result.UPDATED:
                before, after = _point(self.stored[entry.key]), _point(entry.values)
                moved = kilometres(before, after) if before and after else 0
                if self.may_be_renumbered and not (before and after and moved < SAME_SPOT):
                    raise BadFile(
                        f"{quote(entry.key)} in row {entry.row} is not where the register has it, so "
                        f"{listed(self.columns['reference'])} may have been renumbered, or belong to another register. "
                        "Name the column to import it all the same, or give this register a prefix.",
                        f"{flag('reference')}, or --prefix TEXT",
                    )
                if moved > 1:
                    entry.warn(f"It moves by {moved:,.1f} km. Does another register use the same reference?")
                elif before and not after and "latitude" in entry.values:
                    entry.warn("It loses its position.")
            elif entry.result == Result.NEW and padded and (twin := padded.get(references.unpadded(entry.key))):
                doubt = f"The register has {quote(twin)}, which differs only in its zeros."
                if any(entry.values.values()) and entry.values.items() <= self.stored[twin].items():
                    entry.reject(f"{doubt} The details are the same, so a spreadsheet has changed the reference.")
                else:
                    entry.warn(doubt)
        if absent:
            self.tally.notes.append(f"The register has {plural(len(absent), 'other asset')}, left unchanged.")
        if new := sum(entry.result == Result.NEW for entry in entries):
            self._say_what_is_missing(new)

    def _say_what_is_missing(self, new: int) -> None:
        """It is a warning where a column that was not understood may hold it."""
        columns = self.columns
        wordy = [name for name in columns.free() if columns.mostly(name, cells.has_a_word)][:MOST_CANDIDATES]
        for field in ("street", "description"):
            if field not in columns.chosen:
                lack = f"No column is read as the {field}, so {plural(new, 'new asset')} will have no {field}."
                if wordy:
                    self.tally.warnings.append(f"{lack} If it is in {listed(wordy)}, choose that ({flag(field)}).")
                else:
                    self.tally.notes.append(lack)

    def save(self, entries: list[Entry]) -> None:
        now = timezone.now()
        with connection.cursor() as cursor:
            for batch in self.batches(entries):
                rows = [self.stored.get(entry.key, DEFAULTS) | entry.values for entry in batch]
                arrays = [[row[name] for row in rows] for name in DEFAULTS]
                cursor.execute(_UPSERT, [self.organization.pk, now, [entry.key for entry in batch], *arrays])


def _point(values: dict[str, Any]) -> Point | None:
    latitude, longitude = values.get("latitude"), values.get("longitude")
    return None if latitude is None or longitude is None else (latitude, longitude)
