"""Turns a CSV or XLSX file into rows of text."""

import codecs
import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from typing import Any

import charset_normalizer

from intake.imports import limits
from intake.imports.options import BadFile

Row = tuple[int, list[str]]

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
# Left to choose among every code page, the library reads a few accents in a short file as Big5 or Urdu.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAVE_AS = "Save it as CSV or XLSX."
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (.xls), or a workbook with a password",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "a compressed archive",
    b"SQLite format": "a GeoPackage or another database",
    b"\x00\x00\x27\x0a": "a shapefile",
}
_MARKUP = re.compile(r'\s*(<(\?xml|!doctype|html|table)|(\[\s*)?\{\s*")', re.IGNORECASE)
_PADDED = re.compile(r'(?:"[^"0]*"|\\[^0]|[0 /-])+')  # number formats such as 00000 and "LP-"0000


@dataclass(frozen=True)
class Sheet:
    """A worksheet, or one way to split a text file. `rows` starts from the top each time, and omits blank rows."""

    name: str
    source: str
    rows: Callable[[], Iterator[Row]]
    size: int  # in rows, roughly
    is_text: bool = False
    is_hidden: bool = False


def read(data: bytes, encoding: str) -> list[Sheet]:
    limits.check_size(len(data))
    for signature, name in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise BadFile(f"This is {name}. {_SAVE_AS}")
    return _worksheets(data) if data.startswith(b"PK\x03\x04") else _splittings(data, encoding)


def _filled(rows: Iterable[list[str]]) -> Iterator[Row]:
    for number, cells in enumerate(rows, 1):
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield number, cells


def _splittings(data: bytes, encoding: str) -> list[Sheet]:
    try:
        encodings = [codecs.lookup(encoding).name] if encoding else _ENCODINGS
    except (LookupError, ValueError):
        raise BadFile(f"There is no encoding called “{encoding}”. Examples are cp1250 and mac-roman.") from None
    # Judged on one byte, the first encoding that decodes the whole file wins. Judged on how the text looks,
    # UTF-8 that is mostly numbers loses to Windows-1252.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=encodings, steps=1, chunk_size=1, threshold=10, preemptive_behaviour=False
    ).best()
    if match is None:
        expected = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise BadFile(f"This is not text in {expected}. Save it as CSV UTF-8, or name its encoding.", "--encoding NAME")
    text = str(match).rstrip("\x1a\0")
    if "\0" in text[:4]:
        raise BadFile(
            "The header holds null characters. Save it as CSV UTF-8, or name its encoding.", "--encoding NAME"
        )
    if _MARKUP.match(text):
        raise BadFile(f"This is JSON, XML or a web page. {_SAVE_AS}")
    if max(text.count("\n"), text.count("\r")) > limits.MOST_LINES:
        raise BadFile(limits.TOO_MANY_ROWS)
    lines = io.StringIO(text + "\n", newline=None).readlines()
    source = f"text in {match.encoding.replace('_', '-')}, separated by"
    return [
        Sheet("", f"{source} {name}", partial(_split, lines, separator), len(lines), is_text=True)
        for separator, name in SEPARATORS.items()
    ]


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    return _filled(_records(lines, separator))


def _records(lines: list[str], separator: str) -> Iterator[list[str]]:
    """Real exports have stray quotation marks. They do harm only where they swallow the lines that follow."""
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            if reader.line_num > start + 1 or (cells and cells[-1].endswith("\n")):
                next(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            start = reader.line_num
            yield cells
    except csv.Error as error:
        fault = f"A quotation mark on line {start + 1:,} is not closed."
        if "field limit" in str(error):
            fault = f"{fault[:-1]}, or a cell there is over the limit of {csv.field_size_limit():,} characters."
        raise BadFile(fault) from None


@contextmanager
def _workbook_errors() -> Iterator[None]:
    try:
        yield
    except BadFile:
        raise
    except Exception as error:  # a damaged workbook raises almost anything
        raise BadFile(f"This is not an XLSX workbook, or it is damaged. {_SAVE_AS}") from error


def _worksheets(data: bytes) -> list[Sheet]:
    import openpyxl  # it brings NumPy, and would slow every process's start

    with _workbook_errors(), warnings.catch_warnings(action="ignore"):  # about styles that openpyxl drops
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
            for name in archive.namelist():
                if name.startswith("xl/worksheets/"):  # counting takes a moment, where parsing takes a minute
                    xml = archive.read(name)
                    rows = xml.count(b"</v></c></row>") + xml.count(b"</is></c></row>")
                    limits.check_rows(rows - limits.HEADER_WITHIN)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        return [
            Sheet(
                sheet.title,
                f"sheet “{sheet.title}”",
                partial(_worksheet_rows, sheet),
                sheet.max_row or 0,
                is_hidden=sheet.sheet_state != "visible",
            )
            for sheet in book.worksheets
        ]


def _worksheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs declare every sheet to be one cell
    with _workbook_errors():
        yield from _filled([_shown(cell) for cell in row[: limits.MOST_COLUMNS + 1]] for row in sheet.iter_rows())


def _shown(cell: Any) -> str:
    """A whole number as it is displayed, with its leading zeros; any other number with all of its digits."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float) or value % 1:
        return str(value)
    if abs(value) >= 1e15:  # a spreadsheet keeps 15 digits
        return f"{value:.14E}"
    layout = cell.number_format
    if value < 0 or "0" not in layout or not _PADDED.fullmatch(layout):
        return str(int(value))
    first, *parts = re.sub(r'["\\]', "", layout).split("0")
    digits = str(int(value)).zfill(len(parts))
    spare = len(digits) - len(parts)
    return first + digits[:spare] + "".join(digit + part for digit, part in zip(digits[spare:], parts, strict=True))
