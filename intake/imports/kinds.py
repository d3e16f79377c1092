"""What the kinds of import have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from intake.imports import names
from intake.imports.columns import Columns
from intake.imports.options import BadRow, Options
from intake.imports.tables import Progress
from intake.imports.tally import Entry, Result, Tally, field_name, quote
from recovery.authority.models import Organization

BATCH = 5000


class Kind(ABC):
    """One run of one kind of import. Only `save` writes. `importer.KINDS` gives it to the command and admin."""

    label: ClassVar[str]  # in admin's list of kinds
    key_name: ClassVar[str]  # heads the column of each entry's key
    id_field: ClassVar[str] = "id"  # what `--map id=` means
    extra_options: ClassVar[tuple[str, ...]] = ()  # of crs, axes, prefix and reference_from_position
    most_bytes: ClassVar[int] = 0  # for a file that is taken whole, where the usual limit is too low
    fields: ClassVar[tuple[str, ...]]
    usual_names: ClassVar[frozenset[str]]
    teaches_assistant: ClassVar[bool] = True

    def __init__(self, organization: Organization, options: Options, tally: Tally, progress: Progress) -> None:
        self.organization, self.options, self.tally, self.progress = organization, options, tally, progress

    def knows(self, name: str) -> bool:
        return names.is_one_of(name, self.usual_names)

    def read_whole(self, data: bytes) -> list[Entry] | None:
        """The entries of a file that is no table, or None to have it read as one. Set `tally.source`."""
        return None

    @abstractmethod
    def read(self, columns: Columns) -> list[Entry]:
        """Choose the columns, and check each row."""

    @abstractmethod
    def compare(self, entries: list[Entry]) -> None:
        """Mark each usable row as new, updated or unchanged."""

    @abstractmethod
    def save(self, entries: list[Entry]) -> None:
        """Write the new and updated rows."""

    @abstractmethod
    def fill(self, entry: Entry, *cells: Any) -> None:
        """Set one row's key and values, or raise BadRow."""

    def batches(self, entries: list[Entry]) -> Iterator[list[Entry]]:
        for start in range(0, len(entries), BATCH):
            self.progress("Saving", start, len(entries))
            yield entries[start : start + BATCH]

    def entries(self, columns: Columns, *fields: Iterable[Any]) -> Iterator[Entry]:
        rows = columns.table.rows
        for done, ((number, _), *cells) in enumerate(zip(rows, *fields, strict=True)):
            if done % 1000 == 0:
                self.progress("Checking", done, len(rows))
            entry = Entry(number)
            try:
                self.fill(entry, *cells)
            except BadRow as fault:
                entry.reject(str(fault))
            yield entry


def settle_repeats(entries: list[Entry], name: str) -> None:
    """A row that only repeats another is skipped. Where rows with one key differ, none of them is believed."""
    first: dict[str, Entry] = {}
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.is_usable and (earlier := first.setdefault(entry.key, entry)) is not entry:
            groups.setdefault(entry.key, [earlier]).append(entry)
    for key, (earlier, *later) in groups.items():
        if all(entry.values == earlier.values for entry in later):
            for entry in later:
                entry.skip(f"It repeats row {earlier.row}.")
            continue
        for entry in (earlier, *later):
            other = later[0] if entry is earlier else earlier
            entry.reject(f"The {name} {quote(key)} is also in row {other.row}, and the rows that share it differ.")


def match_stored(entries: list[Entry], stored: dict[str, dict[str, Any]]) -> None:
    """Compare by key, in any letter case unless that would be a guess. A stored key keeps its spelling."""
    in_file = {entry.key for entry in entries}
    unclaimed: dict[str, list[str]] = {}
    for key in stored.keys() - in_file:
        unclaimed.setdefault(key.casefold(), []).append(key)
    for entry in entries:
        if entry.key not in stored and len(unclaimed.get(entry.key.casefold(), ())) == 1:
            entry.key = unclaimed.pop(entry.key.casefold())[0]
        if (old := stored.get(entry.key)) is not None:
            changed = [field_name(field) for field, value in entry.values.items() if old[field] != value]
            entry.result = Result.UPDATED if changed else Result.UNCHANGED
            entry.message = f"Changes: {', '.join(changed)}." if changed else ""
    _refuse_twins(entries, stored)


def _refuse_twins(entries: list[Entry], stored: Iterable[str]) -> None:
    """A new key that differs from another only in its capitals would slip past "already reported"."""
    new = [entry for entry in entries if entry.result == Result.NEW]
    spellings: dict[str, list[str]] = {}
    for key in (*stored, *(entry.key for entry in new)):
        spellings.setdefault(key.casefold(), []).append(key)
    for entry in new:
        if twin := next((key for key in spellings[entry.key.casefold()] if key != entry.key), None):
            entry.reject(f"{quote(entry.key)} differs from {quote(twin)} only in its capitals. Keep one spelling.")
