"""Backing up and restoring, step by step."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from portal.backups import BackupError, archive, postgres
from portal.backups.archive import Manifest
from portal.local.system import wait_until
from recovery import clock
from recovery.database import connect_directly, disconnect
from recovery.ledger import fences
from recovery.models import Operation
from recovery.models.fence import Cause


@contextmanager
def explained() -> Iterator[None]:
    """Turns what can go wrong with a file or a server into a command's message."""
    try:
        connect_directly().close()
        yield
    except BackupError as error:
        raise CommandError(str(error)) from error
    except psycopg.OperationalError as error:
        raise CommandError(f"Cannot connect to the database: {error}") from error
    except OSError as error:
        raise CommandError(f"{error.filename or 'The file'}: {error.strerror}.") from error


def back_up(target: Path) -> int:
    """Returns the number of photos and other files."""
    target, files = target.resolve(), Path(settings.MEDIA_ROOT).resolve()
    if target.exists() and not target.is_file():
        raise BackupError(f"{target} is not a file. Name the file to write.")
    if not target.parent.is_dir():
        raise BackupError(f"There is no folder {target.parent}.")
    if target.is_relative_to(files):
        raise BackupError(f"{files} is itself backed up. Put the backup somewhere else.")
    if not _has_ledger():
        raise BackupError("This database has no ledger to back up. Check DATABASE_URL or STREETDESK_DIR.")
    manifest = Manifest(
        created_at=clock.now(),
        pg_dump_version=postgres.programs_version(),
        migrations=sorted(".".join(key) for key in MigrationRecorder(connection).applied_migrations()),
    )
    with archive.workspace(target.parent) as workspace:
        # The database goes first: a photo is stored before its row, so every row in the dump finds its file.
        postgres.dump(workspace / archive.DUMP)
        return archive.write(target, manifest=manifest, dump=workspace / archive.DUMP, files=files)


def inspect(source: Path) -> Manifest:
    """Refuses a backup that this release could not migrate."""
    manifest = archive.read_manifest(source)
    on_disk = MigrationLoader(None).disk_migrations
    known = {".".join(key) for own, migration in on_disk.items() for key in (own, *migration.replaces)}
    if unknown := sorted(set(manifest.migrations) - known):
        raise BackupError(f"{source} was written by a later release (migration {unknown[0]}). Upgrade, then restore.")
    return manifest


def newer_operations(manifest: Manifest) -> int:
    return Operation.objects.filter(created_at__gt=manifest.created_at).count() if _has_ledger() else 0


def restore(source: Path) -> int:
    """Returns the number of photos and other files. The tables are new, so the ledger is fenced from their commit."""
    manifest = inspect(source)
    if connection.introspection.table_names() and not _has_ledger():
        raise BackupError("This database has tables, but no ledger. Restore into Streetdesk's own, or an empty one.")
    with archive.workspace() as workspace:
        archive.unpack(source, workspace)
        _require_solitude()
        count = archive.copy_files(workspace, Path(settings.MEDIA_ROOT))
        postgres.replace_database(workspace / archive.DUMP, dumped_by=manifest.pg_dump_version)
    call_command("migrate", interactive=False, verbosity=0)
    Session.objects.all().delete()  # or those who have signed out since would be signed in again
    fences.raise_fence(Cause.RESTORED, note=f"{source.name}, made {manifest.created_at:%Y-%m-%d %H:%M %Z}")
    return count


def _require_solitude() -> None:
    """A worker's call under way would have no attempt to be recorded against."""
    disconnect()
    with connect_directly(autocommit=True) as own:
        others = (
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user"
            " AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        if postgres.past_the_pooler():  # it keeps connections that nobody uses; a scheduler is never idle for so long
            others += " AND (state <> 'idle' OR state_change > clock_timestamp() - interval '2 s')"
        if not wait_until(lambda: own.execute(others).fetchone() == (0,), 3):
            raise BackupError(
                "Something else is connected to the database. Stop the demo, or every web, worker and scheduler "
                "process, then restore. Nothing was changed."
            )


def _has_ledger() -> bool:
    return Operation._meta.db_table in connection.introspection.table_names()
