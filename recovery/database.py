"""What is asked of PostgreSQL beside querysets. None of it outlives a transaction, so a pooler may stand between."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import psycopg
from django.db import connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model, QuerySet

Row = TypeVar("Row")
Stored = TypeVar("Stored", bound=Model)


def rows(sql: str, params: Sequence[Any] | Mapping[str, Any] | None = None) -> list[Any]:
    """Those of the last statement. Several go in one round trip, and each sees what was committed before it began."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        while cursor.nextset():
            pass
        return cursor.fetchall()


def loaded(model: type[Stored], row: dict[str, Any]) -> Stored:
    """From PostgreSQL's `to_json` of a whole row."""
    fields = model._meta.concrete_fields
    return model.from_db(
        "default", [one.attname for one in fields], [one.to_python(row[one.attname]) for one in fields]
    )


def streamed(found: QuerySet[Any, Row]) -> Iterator[Row]:
    """In place of `iterator()`, whose cursor would otherwise belong to the session."""
    with transaction.atomic():
        yield from found.iterator(2000)


def connect_directly(**options: Any) -> psycopg.Connection:
    """Past the pool, which would retry and then report only that it had waited in vain."""
    return psycopg.connect(**connection.get_connection_params() | options)


def disconnect() -> None:
    """Close this process's connections to the database, pooled ones too."""
    for one in connections.all(initialized_only=True):
        one.close()
        if close_pool := getattr(one, "close_pool", None):
            close_pool()


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))
