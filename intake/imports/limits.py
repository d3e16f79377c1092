"""The largest file that is taken. Each limit is checked before the slow work that it bounds."""

from intake.imports.options import BadFile

MEGABYTE = 1024 * 1024
MOST_BYTES = 50 * MEGABYTE
MOST_UNPACKED_BYTES = 250 * MEGABYTE
MOST_ROWS = 600_000
MOST_COLUMNS = 500
MOST_LAYERS = 1000
MOST_LINES = 1_100_000  # blank ones too: a spreadsheet may save all of its 1,048,576 rows
HEADER_WITHIN = 50  # rows that are not blank
# Each part of a split file of places would replace the last.
_ADVICE = "Split it into several or, if it holds places, cut it down to your own area."
TOO_MANY_ROWS = f"The file has more than the limit of {MOST_ROWS:,} rows. {_ADVICE}"


def check_size(size: int, most: int = 0) -> None:
    if size > (most := most or MOST_BYTES):
        raise BadFile(f"The file is larger than the limit of {most // MEGABYTE} MB. {_ADVICE}")


def check_unpacked_size(size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        limit = MOST_UNPACKED_BYTES // MEGABYTE
        raise BadFile(f"The file unpacks to more than the limit of {limit} MB. Save the one sheet or layer by itself.")


def check_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise BadFile(TOO_MANY_ROWS)


def check_layers(count: int) -> None:
    if count > MOST_LAYERS:
        raise BadFile(f"The file has more than the limit of {MOST_LAYERS:,} layers. Export the one that is needed.")


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise BadFile(f"The file has more than the limit of {MOST_COLUMNS} columns. Delete those that are not needed.")
