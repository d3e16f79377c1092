"""Imports an asset register."""

import hashlib
import re
from typing import Any

from django.db import connection
from django.utils import timezone

from intake.imports import cells, names, plausibility, positions
from intake.imports.columns import Columns, flag
from intake.imports.coordinates import Point, kilometres
from intake.imports.kinds import Kind, match_stored, settle_repeats
from intake.imports.options import BadFile, BadRow
from intake.imports.report import Entry, Result, listed, plural, quote
from intake.models import Asset
from recovery.rules.payload import REFERENCE_ALPHABET

LONGEST = {name: Asset._meta.get_field(name).max_length or 0 for name in ("reference", "description", "street")}  # type: ignore[union-attr]
DEFAULTS = {"description": "", "street": "", "latitude": None, "longitude": None, "is_active": True}
# bulk_create would spend most of a large import building model instances.
_UPSERT = f"""
    INSERT INTO {Asset._meta.db_table} (organization_id, updated_at, reference, {", ".join(DEFAULTS)})
    SELECT %s, %s, * FROM unnest(%s::text[], %s::text[], %s::text[], %s::float8[], %s::float8[], %s::bool[])
    ON CONFLICT (organization_id, reference) DO UPDATE
    SET updated_at = excluded.updated_at, {", ".join(f"{name} = excluded.{name}" for name in DEFAULTS)}
"""


class Assets(Kind):
    fields = ("reference", "description", "street", *positions.FIELDS, "active")
    teaches_assistant = False  # it reads the register as it stands
    usual_names = frozenset(
        (*names.REFERENCE, *names.DESCRIPTION, *names.DETAILS, *names.STREET, *names.ACTIVE, *names.ROW_NUMBERS)
    ) | {*names.COORDINATES, *names.POINT}

    def knows(self, name: str) -> bool:
        return super().knows(name) or (len(names.words(name)) <= 3 and names.suggests_an_id(name))

    def read(self, columns: Columns) -> list[Entry]:
        self.columns, self.positions = columns, positions.Positions(columns, self.options)
        columns.recognize("street", names.STREET)
        columns.recognize("active", names.ACTIVE)
        self._choose_reference()
        columns.recognize("description", names.DESCRIPTION)
        columns.chosen.setdefault("description", columns.named(names.DETAILS))

        texts = [columns.values(field) for field in ("description", "street", "active")]
        entries = list(self.entries(columns, columns.values("reference", "-"), *texts, self.positions.cells()))
        self._check_positions([entry for entry in entries if entry.is_usable])
        settle_repeats(entries, "reference")
        return entries

    def _choose_reference(self) -> None:
        columns, rows = self.columns, len(self.columns.table.rows)
        if self.options.reference_from_position:
            if columns["reference"] or not self.positions.fields:
                raise BadFile("References can be made from positions only with position columns and no id column.")
            self.report.notes.append("Each reference is made from the position, so an asset that moves is a new one.")
            return
        if columns["reference"]:
            return
        plain = columns.named(names.REFERENCE)
        others = [name for name in columns.free() if name not in plain and names.suggests_an_id(name)]
        varied = [name for name in plain + others if names.key(name) == "id" or 2 * columns.distinct(name) > rows]
        # "Asset ID" beats "Unit no", but a bare "id" is as likely as either.
        likely = [name for name in varied if name in plain or names.key(name) == "id"]
        likely = (likely if set(likely) & set(plain) else varied) or plain
        if len({tuple(columns.table.column(name)) for name in likely}) == 1:
            columns.chosen["reference"] = likely[:1]
            return
        if likely:
            message = f"Several columns could be the asset's id. {columns.id_candidates(likely)} Choose one."
            raise BadFile(message, flag("reference"))
        message = "No column is clearly the asset's id. "
        header = columns.table.header
        if not any(map(self.knows, header)):
            message += f"No name in the header is known ({listed(header)}); is the header missing? "
        if blank := [name for name in header if names.suggests_an_id(name) and not columns.distinct(name)]:
            message += f"Every row is blank in {listed(blank)}. "
        if numbers := columns.named(names.ROW_NUMBERS):
            message += f"A mapping program may renumber {listed(numbers)} at each export. "
        message += columns.id_candidates(numbers)
        if self.positions.fields:
            message += " Choose a column, or have references made from the positions."
            raise BadFile(message, f"{flag('reference')}, or --reference-from-position")
        raise BadFile(f"{message} Choose a column.", flag("reference"))

    def fill(self, entry: Entry, *row: Any) -> None:
        reference, description, street, active, position = row
        if not self.options.reference_from_position:
            entry.key = self._prefixed(cells.identifier(reference, name="reference", most=LONGEST["reference"]))
        for field, text in (("description", description), ("street", street)):
            if self.columns[field]:
                entry.values[field] = cells.shortened(text, name=field, most=LONGEST[field], entry=entry)
        if self.positions.fields:
            point = self.positions.read(position, entry)
            entry.values["latitude"], entry.values["longitude"] = point or (None, None)
            if self.options.reference_from_position:
                entry.key = self._prefixed(_reference_at(point))
        if active:
            entry.values["is_active"] = cells.is_active(active)

    def _prefixed(self, reference: str) -> str:
        return cells.bounded(self.options.prefix + reference, name="reference", most=LONGEST["reference"])

    def _check_positions(self, entries: list[Entry]) -> None:
        placed = [(entry, point) for entry in entries if (point := _point(entry.values))]
        grid, notes = self.positions.grid, self.report.notes
        if not self.positions.fields:
            notes.append("No column gives a position, so none is set or changed.")
        elif len(placed) < len(entries):
            notes.append(f"There is no position in {plural(len(entries) - len(placed), 'row')}.")
        if grid:
            notes.append(f"Positions are converted from {grid.name}.")
        elif self.positions.fields == ("x", "y"):
            notes.append(f"{listed(self.positions.names)} are read as degrees.")
        if placed:
            known = bool(self.options.axes) or self.positions.on_grid
            plausibility.check(placed, organization=self.organization, order_is_known=known, report=self.report)

    def compare(self, entries: list[Entry]) -> None:
        rows = self.organization.assets.order_by().values("reference", *DEFAULTS)
        self.stored: dict[str, dict[str, Any]] = {row["reference"]: row for row in rows}
        match_stored(entries, self.stored)
        absent = self.stored.keys() - {entry.key for entry in entries}
        padded = {_unpadded(key): key for key in absent}
        for entry in entries:
            if entry.result == Result.UPDATED:
                before, after = _point(self.stored[entry.key]), _point(entry.values)
                if before and after and (moved := kilometres(before, after)) > 1:
                    entry.warn(f"It moves by {moved:,.1f} km. Does another register use the same reference?")
                elif before and not after and self.positions.fields:
                    entry.warn("It loses its position.")
            elif entry.result == Result.NEW and padded and (twin := padded.get(_unpadded(entry.key))):
                doubt = f"The register has {quote(twin)}, which differs only in its zeros."
                if any(entry.values.values()) and entry.values.items() <= self.stored[twin].items():
                    entry.reject(f"{doubt} The details are the same, so a spreadsheet has changed the reference.")
                else:
                    entry.warn(doubt)
        if absent:
            self.report.notes.append(f"The register has {plural(len(absent), 'other asset')}, left unchanged.")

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


def _unpadded(reference: str) -> str:
    return re.sub(r"^0+(?=\d)|(?<=\d)\.0$", "", reference)


def _reference_at(point: Point | None) -> str:
    """The same for the same spot, to a tenth of a metre. Stored references depend on every step here."""
    if not point:
        raise BadRow("It has no position to make a reference from.")
    digest = hashlib.sha256(f"{point[0]:.6f} {point[1]:.6f}".encode()).digest()
    letters = "".join(REFERENCE_ALPHABET[byte % len(REFERENCE_ALPHABET)] for byte in digest[:10])
    return f"{letters[:5]}-{letters[5:]}"
