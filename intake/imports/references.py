"""Finds the column that identifies each asset. A wrong one would scramble the register at the next import."""

import hashlib
import re

from intake.imports import names
from intake.imports.columns import Columns, flag
from intake.imports.coordinates import Point
from intake.imports.options import BadFile, BadRow
from intake.imports.tally import Tally, listed, quote
from recovery.rules.payload import REFERENCE_ALPHABET

FEW_ROWS = 10  # too few for repeats to show that a column is no id
_LIKE_AN_ID = re.compile(r"(?!-?\d+[.,]\d+$)(?=.*\d)\S+( \S+)?")  # a digit, two words at most, and no measurement


def choose_column(columns: Columns, *, tally: Tally, has_positions: bool) -> bool:
    """Returns whether it took a mapping program's own number, which holds only while no asset moves."""
    if columns["reference"]:
        return False
    rows = len(columns.table.rows)
    plain = columns.named(names.REFERENCE)
    named = plain + [name for name in columns.free() if name not in plain and names.suggests_an_id(name)]
    varied = [name for name in named if 2 * columns.distinct(name) > rows] or (named if rows < FEW_ROWS else [])
    likely = varied
    if set(plain) & set(varied):  # "Asset ID" beats "Unit no", but a bare "id" is as likely as either
        likely = [name for name in varied if name in plain or names.key(name) == "id"]
    if not likely:
        if named or not has_positions or not (only := _only_feature_id(columns)):
            raise _none_found(columns, named, has_positions)
        columns.chosen["reference"] = [only]
        tally.warnings.append(
            f"{quote(only)} is taken as the id, because nothing else could be. A mapping program may renumber it, "
            "so a later import stops if one of these assets would move."
        )
        return True
    if len({tuple(columns.table.column(name)) for name in likely}) > 1:
        message = f"Several columns could be the asset's id. {columns.id_candidates(likely)} Choose one."
        raise BadFile(message, flag("reference"))
    columns.chosen["reference"] = likely[:1]
    if passed_over := [name for name in varied if name not in likely] + columns.named(names.ROW_NUMBERS):
        tally.notes.append(f"The id is taken from {listed(likely[:1])}, and not from {listed(passed_over)}.")
    return False


def _only_feature_id(columns: Columns) -> str:
    """A column such as OBJECTID, where no other has values that look like ids."""
    unique = [name for name in columns.nearly_unique() if all(map(_LIKE_AN_ID.fullmatch, columns.sample(name)))]
    rivals = {*unique, *columns.named(names.FEATURE_IDS)}
    return unique[0] if len(rivals) == len(unique) == 1 and names.key(unique[0]) in names.FEATURE_IDS else ""


def _none_found(columns: Columns, named: list[str], has_positions: bool) -> BadFile:
    header, numbers = columns.table.header, columns.named(names.ROW_NUMBERS)
    message = "No column is clearly the asset's id. "
    if any(re.fullmatch(r"-?\d+[.,]\d+", name) for name in header):
        message += f"The first row holds numbers, so the header may be missing: {listed(header)}. "
    if blank := [name for name in header if names.suggests_an_id(name) and not columns.distinct(name)]:
        message += f"Every row is blank in {listed(blank)}. "
    if numbers:
        message += f"A mapping program may renumber {listed(numbers)} at each export. "
    message += columns.id_candidates(named + numbers)
    if not has_positions:
        return BadFile(f"{message} Choose a column.", flag("reference"))
    message += " Choose a column, or have references made from the positions."
    return BadFile(message, f"{flag('reference')}, or --reference-from-position")


def unpadded(reference: str) -> str:
    """What is left of 00123, or of 123.0, after a trip through a spreadsheet."""
    return re.sub(r"^0+(?=\d)|(?<=\d)\.0$", "", reference)


def at(point: Point | None) -> str:
    """The same for the same spot, to a tenth of a metre. Stored references depend on every step here."""
    if not point:
        raise BadRow("It has no position to make a reference from.")
    digest = hashlib.sha256(f"{point[0]:.6f} {point[1]:.6f}".encode()).digest()
    letters = "".join(REFERENCE_ALPHABET[byte % len(REFERENCE_ALPHABET)] for byte in digest[:10])
    return f"{letters[:5]}-{letters[5:]}"
