"""Triggers that several tables share. They back the ledger's rules inside PostgreSQL."""

from typing import Any

import pgtrigger
from django.db.models import Model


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


def keep_to_transitions(model: type[Model]) -> None:
    """Refuses a change of state that the model's transitions do not allow.

    One save can carry several transitions. Then the events that are saved with it must show each of them.
    """
    field: Any = model._meta.get_field("state")
    pairs = sorted({f"{one.source}>{one.target}" for one in field.get_all_transitions(model)})
    moves = f"'{{{','.join(pairs)}}}'::text[]"
    trigger = pgtrigger.Trigger(
        name="legal_transitions",
        when=pgtrigger.After,
        operation=pgtrigger.Update,
        condition=pgtrigger.Condition(f"NEW.state <> OLD.state AND OLD.state || '>' || NEW.state <> ALL({moves})"),
        declare=[("reached", "text := OLD.state"), ("step", "text")],
        func=f"""
            FOR step IN SELECT to_state FROM recovery_event
                WHERE operation_id = NEW.id AND revision > OLD.revision ORDER BY revision LOOP
                EXIT WHEN step <> reached AND reached || '>' || step <> ALL({moves});
                reached := step;
            END LOOP;
            IF reached <> NEW.state THEN RAISE 'No transition leads from % to %', OLD.state, NEW.state; END IF;
            RETURN NULL;
        """,
    )
    pgtrigger.register(trigger)(model)
