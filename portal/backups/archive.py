"""A backup file: a ZIP archive of a manifest, a pg_dump in its custom format, and the files under MEDIA_ROOT."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from portal.backups import BackupError

MANIFEST, DUMP, FILES = "manifest.json", "database.dump", "files"


class Manifest(BaseModel):
    format: Literal[1] = 1
    created_at: datetime
    pg_dump_version: int
    migrations: list[str]


@contextmanager
def workspace(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, removed afterwards: what passes through it is as sensitive as the database."""
    with tempfile.TemporaryDirectory(prefix=".streetdesk-", dir=parent) as name:
        yield Path(name)


def write(target: Path, *, manifest: Manifest, dump: Path, files: Path) -> int:
    """Made beside the dump and then renamed, so a failure spoils no earlier backup. Returns the number of files."""
    draft, count = dump.with_name("archive"), 0
    draft.touch(mode=0o600)
    with draft.open("wb") as output:
        with zipfile.ZipFile(output, "w", strict_timestamps=False) as archive:  # all of it is compressed already
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
            archive.write(dump, DUMP)
            for path in files_in(files):
                with suppress(FileNotFoundError):  # erased since it was listed
                    archive.write(path, f"{FILES}/{path.relative_to(files)}")
                    count += 1
        output.flush()
        os.fsync(output.fileno())
    draft.replace(target)
    return count


def read_manifest(source: Path) -> Manifest:
    with source.open("rb") as file:
        if file.read(5) == b"PGDMP":
            raise BackupError(f"{source} is a plain pg_dump. Load it with pg_restore; the fence goes up by itself.")
    with _opened(source) as archive:
        archive.getinfo(DUMP)
        return Manifest.model_validate_json(archive.read(MANIFEST))


def unpack(source: Path, into: Path) -> None:
    """Reads every byte against its checksum, and keeps every name inside the folder."""
    with _opened(source) as archive:
        archive.extractall(into)


def copy_files(unpacked: Path, files: Path) -> int:
    paths = files_in(unpacked / FILES)
    for path in paths:
        target = files / path.relative_to(unpacked / FILES)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
    return len(paths)


def files_in(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error  # a folder that cannot be read must not pass for an empty one

    return sorted(Path(parent, name) for parent, _, names in os.walk(folder, onerror=refuse) for name in names)


@contextmanager
def _opened(source: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise BackupError(f"{source} is damaged, or is not a backup that this release can read.") from error
