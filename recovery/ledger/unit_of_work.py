"""One ledger transaction: take the locks, change rows in memory, and save them all in one statement.

To rule out deadlock, locks are taken in one order: fence, asset, token, provider, and under that the mail server and
the operations.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from django.db import connection, models, transaction
from pydantic_core import to_json

from recovery import database
from recovery.authority.access import Access
from recovery.errors import NotAllowedNow
from recovery.ledger import fence_status, wakeups
from recovery.ledger.batch import Batch, Entry
from recovery.ledger.turns import follow_through
from recovery.models import Attempt, Event, Operation, Provider

log = logging.getLogger("recovery.ledger")

Table = tuple[type[models.Model], tuple[str, ...] | None]  # the fields to update, or None to insert
# PostgreSQL ends a session that sits this long in a ledger transaction, so a frozen process keeps no lock.
# No trigger is ignored. Left unset, that list costs each trigger a caught error.
_SETTINGS = "set_config('idle_in_transaction_session_timeout', '4s', true), set_config('pgtrigger.ignore', '{}', true)"
CHUNK = 200  # operations to change in one batch, so that the pause before saving them stays well within that limit


def lock_submission(access: Access, asset: str, *, then: str = "SELECT 1", **params: object) -> Sequence[Any]:
    """The asset, for the "already reported" guard, and the token, for its quota. Returns the row that `then` reads."""
    _require_transaction()
    locks = database.planned(f"SELECT {_SETTINGS}, pg_advisory_xact_lock(%(ours)s, hashtext(%(asset)s))") + ";"
    if access.token and access.token.hourly_quota is not None:
        locks += f"SELECT FROM authority_token WHERE id = {access.token.pk} FOR UPDATE;"
    return database.rows(locks + then, params | {"ours": access.organization.pk, "asset": asset})[0]


def lock_provider(provider_id: int) -> Provider:
    """Serializes all changes to one provider's operations: its cap, its breaker and its request ids span them."""
    _require_transaction()
    lock = f"SELECT {{columns}}, {_SETTINGS} FROM recovery_provider WHERE id = %(id)s FOR NO KEY UPDATE"
    [(provider, _)] = database.instances(Provider, lock, {"id": provider_id})
    return provider


def _require_transaction() -> None:
    if not connection.in_atomic_block:
        raise RuntimeError("A lock outside a transaction would protect nothing.")


@contextmanager
def locked(provider_id: int, *, wake: bool = True) -> Iterator[Batch]:
    with transaction.atomic():
        batch = Batch(lock_provider(provider_id))
        yield batch
        save(batch)
        if wake:
            wakeups.wake_on_commit(provider_id)


@contextmanager
def locked_entry(operation: Operation) -> Iterator[Entry]:
    """The operation, read again under its lock."""
    with locked(operation.provider_id) as batch:
        if fence_status.read().moved:  # until the fence has held it, "never sent" may be false
            raise NotAllowedNow("Streetdesk's records were just restored, and are being checked. Try again shortly.")
        yield batch.entry(operation.pk)


def save(batch: Batch) -> None:
    follow_through(batch)
    for entry in batch.entries.values():
        entry.schedule()
    ended: dict[Table, Sequence[models.Model]] = {(Attempt, tuple(Attempt.RESULT_FIELDS)): batch.ended}
    if batch.ended and any(isinstance(row, Attempt) for row in batch.added):
        # The parts of one statement run in no fixed order, and an operation has one claimed attempt at a time.
        _execute(ended)
        ended = {}
    operations = [entry.operation for entry in batch.entries.values()]
    insert(batch.added, beside=ended | {(Operation, tuple(Operation.changing_fields())): operations})
    batch.entries, batch.added, batch.ended = {}, [], []


def insert(rows: Iterable[models.Model], *, beside: dict[Table, Sequence[models.Model]] | None = None) -> None:
    """Row by row, saving would cost more than the work."""
    tables: dict[Table, list[models.Model]] = defaultdict(list)
    for row in rows:
        tables[type(row), None].append(row)
        row._state.adding, row._state.db = False, "default"  # as Django's manual does, under Model.from_db
    _execute({**tables, **(beside or {})})
    transaction.on_commit(partial(_log, tables[Event, None]))


def _execute(tables: dict[Table, Sequence[models.Model]]) -> None:
    clauses: list[str] = []
    params: dict[str, Any] = {}
    for (model, fields), rows in tables.items():
        if rows:
            step = f"step{len(clauses)}"
            sql, columns = _statement(model, fields, step)
            clauses.append(f"{step} AS ({sql})")
            params[step] = to_json([_values(row, columns) for row in rows]).decode()
            params[f"{step}_ids"] = [row.pk for row in rows]
    if clauses:
        database.rows(database.planned(f"WITH {', '.join(clauses)} SELECT 1"), params)


@cache
def _statement(model: type[models.Model], fields: tuple[str, ...] | None, step: str) -> tuple[str, list[str]]:
    """PostgreSQL turns the JSON back into rows of the table's own type. Only the models' names reach the SQL."""
    meta = model._meta
    source = f"json_populate_recordset(NULL::{meta.db_table}, %({step})s::json)"
    if fields is None:
        columns = [field.attname for field in meta.concrete_fields if not isinstance(field, models.AutoField)]
        if not isinstance(meta.pk, models.AutoField):
            return f"INSERT INTO {meta.db_table} SELECT * FROM {source}", columns
        names = ", ".join(f'"{column}"' for column in columns)
        return f"INSERT INTO {meta.db_table} ({names}) SELECT {names} FROM {source}", columns
    columns = [field.attname for field in meta.concrete_fields if field.name in fields]
    assignments = ", ".join(f'"{column}" = new_row."{column}"' for column in columns)
    # The ids are given apart too. The planner takes any JSON for 100 rows, and would read all of a young table.
    which = f"old_row.id = new_row.id AND old_row.id = ANY(ARRAY(SELECT unnest(%({step}_ids)s::uuid[])))"
    return f"UPDATE {meta.db_table} old_row SET {assignments} FROM {source} new_row WHERE {which}", ["id", *columns]


def _values(row: models.Model, columns: list[str]) -> dict[str, Any]:
    """A column that is left out is NULL."""
    held = vars(row)
    return {
        name: "\\x" + value.hex() if isinstance(value, bytes) else value
        for name in columns
        if (value := held[name]) is not None
    }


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
