"""What commands and monitors ask of the database itself, beside the ORM."""

import psycopg
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor


def connect_directly(*, autocommit: bool = False) -> psycopg.Connection:
    """Past the pool, which would retry and then report only that it had waited in vain."""
    return psycopg.connect(**connection.get_connection_params(), autocommit=autocommit)


def disconnect() -> None:
    """Close this process's connections to the database, pooled ones too."""
    for one in connections.all(initialized_only=True):
        one.close()
        if close_pool := getattr(one, "close_pool", None):
            close_pool()


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))
