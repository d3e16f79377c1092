"""Imports a list of categories."""

from typing import Any

from intake.assistant.engine import kinds
from intake.catalogue import codes, targets
from intake.imports import activity, cells, names
from intake.imports.columns import Columns, flag
from intake.imports.kinds import Kind, match_stored, settle_repeats
from intake.imports.options import BadFile, BadRow
from intake.imports.tally import Entry, field_name, quote
from intake.models import Category
from recovery.rules import targets as spans
from recovery.rules.states import Consequence

LONGEST_CODE, LONGEST_NAME = 100, 200
_TEXTS = {"description": 5000, "group": 100, "asset_kinds": 500}  # and their limits. An empty cell clears one
_TARGETS = ("target", "urgent_target")
_STORED = ["name", *_TEXTS, "consequence", "is_active"]
_USUAL = {
    "name": names.NAME,
    "description": names.DESCRIPTION,
    "consequence": names.CONSEQUENCE,
    "group": names.GROUP,
    "urgent_target": names.URGENT_TARGET,
    "target": names.TARGET,
    "asset_kinds": names.ASSET_KINDS,
}


class Categories(Kind):
    label, key_name, id_field = "Categories", "Category", "code"
    fields = ("code", "name", "description", "consequence", "active", "group", *_TARGETS, "asset_kinds")
    usual_names = frozenset((*names.CODE, *names.ACTIVE, *(name for usual in _USUAL.values() for name in usual)))

    def read(self, columns: Columns) -> list[Entry]:
        self.columns = columns
        columns.recognize("code", names.CODE, only=True)
        if not columns["code"]:
            message = f"No column is clearly the category's code. {columns.id_candidates()} Choose a column."
            raise BadFile(message, flag("code"))
        # What is in brackets is otherwise ignored, and "Target (urgent)" must not pass for the usual one.
        for name in columns.named(names.TARGET):
            if "urgent" in name.casefold() and "non" not in name.casefold():
                columns.chosen.setdefault("urgent_target", [name])
        for field, usual in _USUAL.items():
            columns.recognize(field, usual)
        activity.choose_column(columns, self.tally)
        self.is_active = activity.reader(columns)
        if not columns["name"]:
            self.tally.notes.append("No column gives a name, so a new category is called by its code.")
        known = list(self.organization.categories.values_list("code", "group"))
        self.known = {code.casefold() for code, _ in known}
        self.groups = {group.casefold(): group for _, group in known}
        entries = list(self.entries(columns, *map(columns.values, self.fields)))
        settle_repeats(entries, "code")
        return entries

    def fill(self, entry: Entry, *row: Any) -> None:
        cell = dict(zip(self.fields, row, strict=True))
        entry.key = cells.identifier(cell["code"], name="code", most=LONGEST_CODE)
        if "," in entry.key and entry.key.casefold() not in self.known:
            if self.columns["code"] != self.columns["name"]:
                raise BadRow(codes.NO_COMMA)
            entry.key = codes.without_commas(entry.key)
        if self.columns["name"]:
            if not cell["name"]:
                raise BadRow("The name is blank.")
            entry.values["name"] = cells.bounded(cell["name"], name="name", most=LONGEST_NAME)
        for field, most in _TEXTS.items():
            if self.columns[field]:
                entry.values[field] = cells.bounded(cell[field], name=field_name(field), most=most)
        if group := cell["group"]:
            entry.values["group"] = self.groups.setdefault(group.casefold(), group)
        if consequence := cell["consequence"]:
            if consequence.lower() not in list(Consequence):
                raise BadRow(f"The consequence {quote(consequence)} is not one of {', '.join(Consequence)}.")
            entry.values["consequence"] = consequence.lower()
        if cell["active"]:
            entry.values["is_active"] = self.is_active(cell["active"])
        try:
            kinds.fit("", cell["asset_kinds"])
        except ValueError as fault:
            raise BadRow(str(fault)) from None
        for field in filter(self.columns.__getitem__, _TARGETS):
            try:
                entry.values[field] = str(spans.parse(cell[field]) or "")
            except ValueError as fault:
                if field in self.options.columns:
                    raise BadRow(str(fault)) from None
                entry.warn(f"{fault} It is left out.")  # nobody chose this column, so it must not stop the file

    def compare(self, entries: list[Entry]) -> None:
        rows, times = self.organization.categories.values("code", *_STORED), targets.of(self.organization)
        self.stored: dict[str, dict[str, Any]] = {
            row["code"]: {**row, **dict(zip(_TARGETS, times.get(row["code"], ("", "")), strict=True))} for row in rows
        }
        match_stored(entries, self.stored)
        for entry in entries:  # a file may give only one of the two
            try:
                spans.check(*(self._row(entry).get(field, "") for field in _TARGETS))
            except ValueError as fault:
                entry.reject(str(fault))

    def save(self, entries: list[Entry]) -> None:
        rows = [self._row(entry) for entry in entries]
        for row in rows:
            usual, urgent = (row.pop(field, "") for field in _TARGETS)
            if any(self.columns[field] for field in _TARGETS):
                targets.keep(self.organization, row["code"], usual, urgent)
        Category.objects.bulk_create(
            (Category(organization=self.organization, **row) for row in rows),
            batch_size=1000,
            update_conflicts=True,
            unique_fields=["organization", "code"],
            update_fields=_STORED,
        )

    def _row(self, entry: Entry) -> dict[str, Any]:
        return self.stored.get(entry.key, {"code": entry.key, "name": entry.key}) | entry.values
