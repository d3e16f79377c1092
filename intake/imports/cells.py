"""The text of one cell, and what it says."""

import re
import unicodedata

from intake.imports.options import BadRow
from intake.imports.tally import Entry, quote
from recovery.rules.payload import clean_text

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))
_NOTHING = {"null", "<null>", "(null)", "\\n", "n/a", "#n/a", "nan", "-", "--", "\u2013", "\u2014"}
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'(\d+)')  # how people stop a spreadsheet from dropping leading zeros
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_ERROR = re.compile(r"#(REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|#+)")
_YES = {"yes", "y", "true", "t", "1", "-1", "x", "active", "live", "current", "existing", "in service", "in use"}
_NO = {"no", "n", "false", "f", "0", "inactive", "retired", "removed", "felled", "abandoned", "decommissioned"}
_NO |= {"deleted", "disused", "proposed", "planned", "out of service", "not in use"}


def text(cell: str) -> str:
    """On one line, with a database's words for "nothing" as nothing."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", clean_text(cell).translate(_INVISIBLE))
    cell = " ".join(cell.split())
    return "" if cell.lower() in _NOTHING else cell


def identifier(cell: str, *, name: str, most: int) -> str:
    if kept := _KEPT_AS_TEXT.fullmatch(cell):
        cell = (kept[1] or kept[2] or "").strip()
    if not cell:
        raise BadRow(f"The {name} is blank.")
    if _ROUNDED.fullmatch(cell):
        raise BadRow(f"A spreadsheet has rounded the {name} to {quote(cell)}. Export it again with the column as text.")
    if _ERROR.fullmatch(cell):
        raise BadRow(f"The {name} is the spreadsheet error {quote(cell)}.")
    return bounded(cell, name=name, most=most)


def bounded(cell: str, *, name: str, most: int) -> str:
    if len(cell) > most:
        raise BadRow(f"The {name} has {len(cell):,} characters, and the limit is {most:,}.")
    return cell


def shortened(cell: str, *, name: str, most: int, entry: Entry) -> str:
    if len(cell) <= most:
        return cell
    entry.warn(f"The {name} is shortened from {len(cell):,} characters to {most:,}.")
    return cell[: most - 1] + "…"


def is_no_date(cell: str) -> bool:
    return sum(map(str.isdigit, cell)) < 2


def is_active(cell: str) -> bool:
    if cell.lower() not in _YES and cell.lower() not in _NO:
        raise BadRow(f"{quote(cell)} does not say whether it is active. Write yes or no.")
    return cell.lower() in _YES
