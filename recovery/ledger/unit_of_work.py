"""Saves all the rows of a ledger transaction in one statement. Row by row, saving costs more than the work."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from django.db import models, transaction
from pydantic_core import to_json

from recovery import prepared
from recovery.models import Attempt, Event

log = logging.getLogger("recovery.ledger")

Table = tuple[type[models.Model], tuple[str, ...] | None]  # the fields to update, or None to insert


class Changes:
    def __init__(self) -> None:
        self._rows: dict[Table, list[models.Model]] = defaultdict(list)

    def insert(self, row: models.Model) -> None:
        self._rows[type(row), None].append(row)

    def update(self, row: models.Model, fields: Sequence[str]) -> None:
        self._rows[type(row), tuple(fields)].append(row)

    def save(self) -> None:
        if not self._rows:
            return
        rows = dict(self._rows)
        ended = (Attempt, tuple(Attempt.RESULT_FIELDS))
        if ended in rows and (Attempt, None) in rows:
            # The parts of one statement run in no fixed order, and an operation has one claimed attempt at a time.
            _execute({ended: rows.pop(ended)})
        _execute(rows)
        transaction.on_commit(partial(_log, self._rows.get((Event, None), [])))


def _execute(tables: dict[Table, list[models.Model]]) -> None:
    clauses: list[str] = []
    params: list[Any] = []
    for (model, fields), rows in tables.items():
        sql, columns = _statement(model, fields)
        clauses.append(f"step{len(clauses)} AS ({sql})")
        params.append(to_json([_values(row, columns) for row in rows]).decode())
        if fields:
            params.append([row.pk for row in rows])
        for row in rows:
            row._state.adding = False
    prepared.execute(f"WITH {', '.join(clauses)} SELECT", params)


@cache
def _statement(model: type[models.Model], fields: tuple[str, ...] | None) -> tuple[str, list[str]]:
    """PostgreSQL turns the JSON back into rows of the table's own type. Only the models' names reach the SQL."""
    meta = model._meta
    source = f"json_populate_recordset(NULL::{meta.db_table}, %s::json)"
    if fields is None:
        columns = [field.attname for field in meta.concrete_fields if field is not meta.auto_field]
        names = ", ".join(f'"{column}"' for column in columns)
        return f"INSERT INTO {meta.db_table} ({names}) SELECT {names} FROM {source}", columns
    columns = [field.attname for field in meta.concrete_fields if field.name in fields]
    assignments = ", ".join(f'"{column}" = new_row."{column}"' for column in columns)
    # The ids are given apart too. The planner takes any JSON for 100 rows, and would read all of a young table.
    which = "old_row.id = new_row.id AND old_row.id = ANY(%s)"
    return f"UPDATE {meta.db_table} old_row SET {assignments} FROM {source} new_row WHERE {which}", ["id", *columns]


def _values(row: models.Model, columns: list[str]) -> dict[str, Any]:
    held = vars(row)
    return {name: "\\x" + value.hex() if isinstance(value := held[name], bytes) else value for name in columns}


def _log(events: list[Any]) -> None:
    for event in events:
        fields = {
            "operation_id": str(event.operation_id),
            "attempt_id": event.attempt_id and str(event.attempt_id),
            "transition": f"{event.from_state}>{event.to_state}",
            "reason": event.reason,
            "policy_version": event.policy_version,
            "request_id": event.operation.request_id or None,
        }
        log.info("An operation changed", extra=fields)
