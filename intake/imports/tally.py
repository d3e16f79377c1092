"""What an import did, or would do, with each row."""

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TextIO

SAMPLE_ROWS = 5


class Result(StrEnum):
    NEW = "new"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"
    BAD = "bad"


@dataclass(slots=True)
class Entry:
    row: int  # as a spreadsheet numbers it
    key: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    result: Result = Result.NEW
    message: str = ""
    warning: str = ""

    def reject(self, message: str) -> None:
        self.result, self.message, self.warning = Result.BAD, message, ""

    def skip(self, message: str) -> None:
        self.result, self.message, self.warning = Result.SKIPPED, message, ""

    def warn(self, message: str) -> None:
        self.warning = f"{self.warning} {message}".strip()

    @property
    def is_usable(self) -> bool:
        return self.result not in (Result.BAD, Result.SKIPPED)

    @property
    def remarks(self) -> str:
        return f"{self.message} {self.warning}".strip()


@dataclass
class Tally:
    """Filled in as the import goes, so that a refusal still shows what was understood."""

    source: str = ""
    sheets: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    refusal: str = ""
    flag: str = ""
    saved: bool = False

    @property
    def unused(self) -> list[str]:
        used = {name for names in self.columns.values() for name in names}
        return [name for name in self.header if name not in used]

    def having(self, *results: Result) -> list[Entry]:
        return [entry for entry in self.entries if entry.result in results]

    def totals(self) -> str:
        counts = Counter(entry.result for entry in self.entries)
        always = (Result.NEW, Result.UPDATED, Result.UNCHANGED)
        return ", ".join(f"{counts[result]:,} {result}" for result in Result if counts[result] or result in always)

    def sample(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_usable][:SAMPLE_ROWS]

    def remarkable(self) -> list[Entry]:
        """Bad rows first, then those with a warning, then the skipped."""
        warned = [entry for entry in self.entries if entry.warning]
        return self.having(Result.BAD) + warned + self.having(Result.SKIPPED)

    def write_csv(self, file: TextIO) -> None:
        writer = csv.writer(file)
        writer.writerow(["row", "id", "result", "saved", "remarks"])
        for entry in self.entries:
            saved = "yes" if self.saved and entry.is_usable else "no"
            writer.writerow([entry.row, _inert(entry.key), entry.result, saved, _inert(entry.remarks)])


def _inert(text: str) -> str:
    """A spreadsheet would run these as formulas."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def field_name(field: str) -> str:
    return field.removeprefix("is_").replace("_", " ")


def quote(text: str) -> str:
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(quote, names))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def removal(names: list[str], noun: str, shown: int = 10) -> str:
    lead = ", such as" if len(names) > shown else ":"
    return f"It removes {plural(len(names), noun)} that it does not list{lead} {listed(names[:shown])}."
