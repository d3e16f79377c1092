"""Runs pg_dump, pg_restore and psql against the database in the settings."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import psycopg
from django.db import connection
from psycopg.conninfo import make_conninfo

from portal.backups import BackupError
from portal.local.programs import PREFIX, program
from recovery.database import connect_directly
from recovery.rules.contract import is_loopback

EMBEDDED_VERSION = int(PREFIX.rpartition("-")[2])

_WHERE = """
SELECT pg_backend_pid(), host(inet_server_addr()), current_setting('port'), current_database(),
       pg_postmaster_start_time()
"""
# `pg_restore --clean` would leave the tables of later migrations, and dropping the schema needs its owner.
_DROP_EVERYTHING = """
DO $$
DECLARE statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP %s IF EXISTS %s CASCADE', kind, name) FROM (
            SELECT 'TABLE', oid::regclass::text, oid, relnamespace FROM pg_class WHERE relkind IN ('r', 'p')
            UNION ALL SELECT 'ROUTINE', oid::regprocedure::text, oid, pronamespace FROM pg_proc
        ) object (kind, name, id, schema)
        WHERE schema = current_schema()::regnamespace
          AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = id AND deptype = 'e')  -- an extension's own
    LOOP EXECUTE statement; END LOOP;
END $$
"""


def server_version() -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('server_version_num')::int / 10000")
        return cursor.fetchone()[0]


def dump(target: Path) -> None:
    """One consistent snapshot, while Streetdesk goes on working."""
    _run(_programs(server_version()) / "pg_dump", "--format=custom", f"--file={target}", _database())


def programs_version() -> int:
    return _version(_programs(server_version()) / "pg_dump")


def replace_database(dump_file: Path, *, dumped_by: int) -> None:
    """All or nothing. The script is written out first, as psql would commit one that broke off in a pipe."""
    version = server_version()
    programs, script = _programs(max(version, dumped_by)), dump_file.with_suffix(".sql")
    _run(programs / "pg_restore", "--no-owner", "--no-privileges", "--no-comments", f"--file={script}", str(dump_file))
    if version < 17:
        _comment_out(script, b"SET transaction_timeout")  # newer programs write it whatever the server
    options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]
    steps = ["--command=SET client_min_messages = error", f"--command={_DROP_EVERYTHING}", f"--file={script}"]
    _run(programs / "psql", *options, *steps, "--command=ANALYZE", _database())


def _comment_out(script: Path, statement: bytes) -> None:
    with script.open("r+b") as file:
        if (position := file.read(4096).find(b"\n" + statement)) >= 0:
            file.seek(position + 1)
            file.write(b"--")


def _programs(version: int) -> Path:
    """The folder of programs that are at least this new: those on the PATH, or else the embedded server's."""
    if (found := shutil.which("pg_dump")) and _version(Path(found)) >= version:
        return Path(found).parent
    if version <= EMBEDDED_VERSION:
        return program("pg_dump").parent
    raise BackupError(f"Put pg_dump, pg_restore and psql of PostgreSQL {version} or later on the PATH.")


def _version(path: Path) -> int:
    number = re.search(r"\d+", subprocess.run([path, "--version"], capture_output=True, text=True).stdout)
    return int(number[0]) if number else 0


def _database() -> str:
    """Without the password, which any user of the host could read in a command line."""
    parameters = (connection.get_connection_params() | past_the_pooler()).items()
    given = {name: value for name, value in parameters if isinstance(value, str | int) and name != "password"}
    return f"--dbname={make_conninfo('', **given)}"


def past_the_pooler() -> dict[str, str]:
    """The server's own address, where a pooler stands before it. pg_dump and psql need a session to themselves."""
    with connect_directly(autocommit=True) as first, connect_directly(autocommit=True) as second:
        [(process, address, port, name, started)] = first.execute(_WHERE, prepare=False)
        if process == first.info.backend_pid:
            return {}
        own = {"port": port, "dbname": name} | ({"hostaddr": address} if address and not is_loopback(address) else {})
        with suppress(psycopg.OperationalError), connect_directly(connect_timeout=5, **own) as direct:
            if direct.execute(_WHERE).fetchall()[0][-1] == started:  # a tunnel's far port can be another server's here
                return own
        # A pooler in session mode never moves a client, or lends its server process to another.
        with second.transaction():
            lent, kept = (one.execute(_WHERE, prepare=False).fetchall()[0][0] for one in (second, first))
    if lent != process == kept:
        return {}
    raise BackupError("This pooler is in transaction mode. Run this with DATABASE_URL set to PostgreSQL's own address.")


def _run(path: Path, *arguments: str) -> None:
    password = connection.get_connection_params().get("password")
    try:
        done = subprocess.run(
            [path, *arguments],
            env=os.environ | ({"PGPASSWORD": password} if password else {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
    except OSError as error:
        raise BackupError(f"Cannot run {path}: {error.strerror}.") from error
    if done.returncode:
        raise BackupError(f"{path.name} failed: {done.stderr.strip()}")
