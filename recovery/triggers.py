"""Triggers that several tables share. They back the ledger's rules inside PostgreSQL."""

import pgtrigger


def append_only() -> list[pgtrigger.Trigger]:
    return [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete), no_truncate()]


def never_deleted() -> list[pgtrigger.Trigger]:
    return [pgtrigger.Protect(name="never_deleted", operation=pgtrigger.Delete), no_truncate()]


def no_truncate() -> pgtrigger.Trigger:
    return pgtrigger.Trigger(
        name="no_truncate",
        when=pgtrigger.Before,
        operation=pgtrigger.Truncate,
        level=pgtrigger.Statement,
        func="RAISE EXCEPTION 'The ledger cannot be emptied';",
    )


def any_changed(*columns: str) -> str:
    return f"({' OR '.join(f'NEW.{column} IS DISTINCT FROM OLD.{column}' for column in columns)})"
