"""Which fault the next delivery meets, and how lookups of it behave afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.database import Database
from sandbox.settings import FAULTS, LOOKUPS, check_choice

DEFAULT_DELAY = 1.0


@dataclass(frozen=True)
class Fault:
    name: str = "ok"
    delay: float | None = None

    @property
    def seconds(self) -> float:
        return DEFAULT_DELAY if self.delay is None else self.delay


@dataclass(frozen=True)
class LookupRule:
    match: str = ""
    mode: str = "ok"
    delay: float = 0


class Scripts:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, match: str, faults: Sequence[str], lookup: str = "ok", delay: float | None = None) -> None:
        """Replaces what is left of an earlier script with the same match."""
        check_choice("lookup", lookup, LOOKUPS)
        for name in faults:
            check_choice("fault", name, FAULTS)
        with self.database:
            self.database.run("DELETE FROM faults WHERE match = ?", match)
            for name in faults:
                self.database.insert("faults", match=match, name=name, lookup=lookup, delay=delay)
            if match or (not faults and lookup != "ok"):
                self.set_lookup(match, lookup, delay)

    def set_lookup(self, match: str, mode: str, delay: float | None = None) -> None:
        check_choice("lookup", mode, LOOKUPS)
        with self.database:
            # An empty match covers every earlier rule.
            self.database.run("DELETE FROM lookup_rules WHERE ?1 IN ('', match)", match)
            self.database.insert("lookup_rules", match=match, mode=mode, delay=Fault(delay=delay).seconds)

    def take(self, text: str, identity: str) -> Fault:
        """Use up one fault. `identity` is a part of the text that no other operation has."""
        with self.database:
            rows = self.database.run("SELECT * FROM faults WHERE instr(?, match) ORDER BY match = '', id LIMIT 1", text)
            if not rows:
                return Fault()
            row = rows[0]
            self.database.run("DELETE FROM faults WHERE id = ?", row["id"])
            if not row["match"] and row["lookup"] != "ok":
                self.set_lookup(identity, row["lookup"], row["delay"])
            return Fault(row["name"], row["delay"])

    def upcoming(self) -> tuple[str, str] | None:
        """The fault and the lookup mode that wait for whatever comes next."""
        rows = self.database.run("SELECT name, lookup FROM faults WHERE match = '' ORDER BY id LIMIT 1")
        return (rows[0]["name"], rows[0]["lookup"]) if rows else None

    def lookup_rules(self) -> list[LookupRule]:
        """Newest first: the first that matches decides."""
        rows = self.database.run("SELECT match, mode, delay FROM lookup_rules ORDER BY id DESC")
        return [LookupRule(*row) for row in rows]

    def clear(self) -> None:
        with self.database:
            self.database.run("DELETE FROM faults")
            self.database.run("DELETE FROM lookup_rules")
