"""A provider's records, kept in a temporary file for one audit, so that memory does not grow with the period."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from recovery.providers.records import Record


class Spool:
    def __init__(self) -> None:
        self._file = sqlite3.connect("")  # private, on disk, and gone once it is closed
        self._file.executescript("""
            CREATE TABLE records (subject TEXT, key TEXT, request_id TEXT, record TEXT, UNIQUE (subject, key));
            CREATE INDEX by_number ON records (request_id, subject);
        """)

    def close(self) -> None:
        self._file.close()

    def add(self, records: Iterable[Record]) -> None:
        """Of a record that did not come from Streetdesk, only the number is kept."""
        rows = (
            (record.subject, record.key, record.request_id, json.dumps(asdict(record)) if record.subject else None)
            for record in records
        )
        self._file.executemany("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)", rows)

    def subjects(self) -> Iterator[str]:
        """The operations that the records name."""
        return (row[0] for row in self._file.execute("SELECT DISTINCT subject FROM records WHERE subject <> ''"))

    def records(self, subject: str) -> list[Record]:
        rows = self._file.execute("SELECT record FROM records WHERE subject = ? ORDER BY rowid", (subject,))
        return [Record(**json.loads(row[0])) for row in rows]

    def has(self, *, subjects: tuple[str, str]) -> bool:
        return bool(self._file.execute("SELECT 1 FROM records WHERE subject IN (?, ?)", subjects).fetchone())

    def has_number(self, request_id: str) -> bool:
        """Among the records that name no operation."""
        query = "SELECT 1 FROM records WHERE request_id = ? AND subject = ''"
        return bool(self._file.execute(query, (request_id,)).fetchone())
