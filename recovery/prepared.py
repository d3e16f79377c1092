"""Prepared statements, for the few queries that every operation runs.

Building such a query's SQL in Django, and planning it in PostgreSQL, costs several times as much as running it.
"""

import inspect
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any, Generic, TypeVar, cast

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField, Expression, F, Field, Func, Model, QuerySet, Subquery, Value
from django.db.models.base import ModelState

M = TypeVar("M", bound=Model)
Row = Sequence[Any]
Id = Any  # an id, or the Slot that stands for one

# A plan that suited an empty table is slow on a full one, and PostgreSQL would keep it until the next ANALYZE.
PLAN_SECONDS = 5


class _Kept:
    """What a session keeps. A cursor that runs one statement again need not work out its types again."""

    def __init__(self, session: psycopg.Connection[Any]) -> None:
        self.planned_at = time.monotonic()
        self.cursors: dict[str, psycopg.Cursor[Any]] = defaultdict(partial(_cursor, session))


def _cursor(session: psycopg.Connection[Any]) -> psycopg.Cursor[Any]:
    cursor = psycopg.Cursor(session)
    # Django reads times in Python. The session is in UTC, so psycopg's compiled reader gives the same.
    oid = psycopg.adapters.types["timestamptz"].oid
    cursor.adapters.register_loader(oid, cast(Any, psycopg.adapters.get_loader(oid, psycopg.pq.Format.TEXT)))
    return cursor


def execute(sql: str, params: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
    """The SQL must be one of a fixed few texts, since each is kept for as long as the connection."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    database.close_if_health_check_failed()
    if database.connection is None:
        database.ensure_connection()
    session = database.connection
    kept = vars(session).get("kept") or vars(session).setdefault("kept", _Kept(session))
    with database.wrap_database_errors:
        if time.monotonic() - kept.planned_at > PLAN_SECONDS:
            kept.planned_at = time.monotonic()
            session.execute("DISCARD PLANS")
        cursor = kept.cursors[sql]
        usual, session.prepare_threshold = session.prepare_threshold, 0
        try:
            database._prepare_cursor(cursor).execute(sql, params)  # so that Django checks and counts it like any query
        finally:
            session.prepare_threshold = usual
        return cursor.fetchall()


class Slot(Expression):
    """Stands for an argument while a query is built."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return f"%%({self.name})s", []


def one_of(field: str, values: Expression | Subquery | list[Any]) -> Func:
    """In place of `field__in`, whose SQL changes with the number of values."""
    array = Value(values, Field()) if isinstance(values, list) else values
    return Func(F(field), array, template="(%(expressions)s))", arg_joiner=" = ANY(", output_field=BooleanField())


class Query(Generic[M]):
    """Decorates a function that returns a queryset of models. Calling it then gives the list of those models.

    The function runs once, with a Slot for each argument, so it must not branch on them. Callers pass plain
    values: ids, not models. An argument named `limit` caps the rows. The planner cannot see it, so slice the
    queryset to the most that it can be.
    """

    def __init__(self, build: Callable[..., QuerySet[M]]) -> None:
        self._build, self._names = build, list(inspect.signature(build).parameters)

    def __call__(self, *values: Any) -> list[M]:
        query = self._compiled
        return query.models(execute(query.sql, dict(zip(self._names, values, strict=True))))

    @cached_property
    def _compiled(self) -> "_Compiled":
        query = _Compiled(self._build(*map(Slot, self._names)))
        if "limit" in self._names:
            query.sql = f"SELECT * FROM ({query.sql}) sliced LIMIT %(limit)s"
        return query


class Queries:
    """Like Query, for a function that returns several querysets. One round trip gives a list for each, in no order."""

    def __init__(self, build: Callable[..., Sequence[QuerySet[Any]]]) -> None:
        self._build, self._names = build, list(inspect.signature(build).parameters)

    def __call__(self, *values: Any) -> list[list[Any]]:
        sql, parts = self._compiled
        rows, found, start = execute(sql, dict(zip(self._names, values, strict=True))), [], 0
        for part in parts:
            found.append(part.models([row[start : start + part.width] for row in rows]))
            start += part.width
        return found

    @cached_property
    def _compiled(self) -> tuple[str, list["_Compiled"]]:
        parts = [_Compiled(queryset) for queryset in self._build(*map(Slot, self._names))]
        # Nothing joins, so each row has one part's columns, and nulls for the others.
        first, *rest = (f"({part.sql}) part{number}" for number, part in enumerate(parts))
        return f"SELECT * FROM {first}" + "".join(f" FULL JOIN {one} ON false" for one in rest), parts


class _Compiled:
    def __init__(self, queryset: QuerySet[Any]) -> None:
        self._compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        # Constants go into the text, where the planner can match them with a partial index.
        sql, constants = self._compiler.as_sql()
        constants = [one.replace("%", "%%") if isinstance(one, str) else one for one in constants]  # not placeholders
        self.sql: str = self._compiler.connection.ops.compose_sql(sql, constants)
        columns = [column for column, _, _ in self._compiler.select]
        self.width, self._converters = len(columns), self._compiler.get_converters(columns)
        self._read = _reader(self._compiler.klass_info, columns)

    def models(self, rows: list[Row]) -> list[Any]:
        found = []
        for row in self._compiler.apply_converters(rows, self._converters) if self._converters else rows:
            if model := self._read(row):
                for name, at in self._compiler.annotation_col_map.items():
                    setattr(model, name, row[at])
                found.append(model)
        return found


def _reader(selected: dict[str, Any], columns: list[Any]) -> Callable[[Row], Any]:
    """Makes a model and its `select_related` ones from a row. Like unpickling, it skips the slow `__init__`."""
    kind, places = selected["model"], {columns[at].target.attname: at for at in selected["select_fields"]}
    key = places[kind._meta.pk.attname]
    related = [(one["local_setter"], _reader(one, columns)) for one in selected.get("related_klass_infos", [])]

    def read(row: Row) -> Any:
        if row[key] is None:  # an outer join found nothing
            return None
        model = kind.__new__(kind)
        model._state = state = ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        vars(model).update({name: row[at] for name, at in places.items()})
        for attach, read_related in related:
            attach(model, read_related(row))
        return model

    return read


def new(kind: type[M], /, **values: Any) -> M:
    """As `kind(**values)`, but quicker. It runs no descriptor, so a related row learns nothing of it."""
    constants, makers, relations = _blank(kind)
    model = kind.__new__(kind)
    model._state, held = ModelState(), vars(model)
    held |= constants | {name: make() for name, make in makers.items() if name not in values}
    for name, value in values.items():
        if relation := relations.get(name):
            relation.set_cached_value(model, value)
            held[relation.attname] = value and value.pk
        elif name in constants or name in makers:
            held[name] = value
        else:
            raise TypeError(f"{kind.__name__} has no field {name}.")
    return model


@cache
def _blank(kind: type[Model]) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    fields = kind._meta.concrete_fields
    makers = {one.attname: one.default for one in fields if one.has_default() and callable(one.default)}
    constants = {one.attname: one.get_default() for one in fields if one.attname not in makers}
    return constants, makers, {one.name: one for one in fields if one.is_relation}
