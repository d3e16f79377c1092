"""Back up, send, restore, start: on real servers, and judged by the provider's own store."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
from django.core.management import call_command
from django.db import connection

from portal.local.postgres import Postgres, database_url
from portal.local.system import free_port
from recovery import queries
from recovery.database import disconnect
from recovery.ledger import fence_status
from recovery.models.fence import Cause, Fence
from recovery.restore.models import Comparison
from tests.support.demos import streetdesk
from tests.support.desk import fresh, reaches
from tests.support.restores import back_up_plainly, run, url_of
from tests.support.stack import eventually

pytestmark = pytest.mark.slow


def back_up_by_command(file):
    call_command("backup", file)


def restore_by_command(file):
    call_command("restore", file, "--yes")


def restore_plainly(file):
    disconnect()
    run("pg_restore", "--clean", "--single-transaction", f"--dbname={url_of()}", file)


@pytest.mark.parametrize(
    ("back_up", "restore", "cause"),
    [(back_up_by_command, restore_by_command, Cause.RESTORED), (back_up_plainly, restore_plainly, Cause.TABLES)],
    ids=["streetdesk", "pg_dump"],
)
def test_the_drill(stack, desk, tmp_path, back_up, restore, cause):
    desk.sandbox.configure(forget_keys=True)  # so that any second delivery would be a second request
    before, waiting = desk.settled(), desk.submit()
    back_up(tmp_path / "backup")
    later = desk.submit()
    desk.work()

    restore(tmp_path / "backup")
    stack.start()

    assert reaches(waiting, "needs_review").may_have_landed
    eventually(Comparison.objects.exists)
    assert Fence.objects.get().cause == cause
    cases = queries.unmatched_receipts(desk.access(desk.reviewer))
    assert [case.request_id for case in cases] == [desk.stored(later)[0].request_id]
    assert fresh(before).body == before.body

    new = desk.submit()
    desk.work()
    assert not desk.stored(new)
    call_command("fence", "lift")
    reaches(new, "confirmed")
    assert desk.decide(waiting, "confirm").request_id == desk.stored(waiting)[0].request_id
    assert [len(desk.stored(operation)) for operation in (before, waiting, later, new)] == [1, 1, 1, 1]
    assert len(desk.sandbox.calls(kind="write")) == 4


def test_a_backup_moves_into_a_new_folder_with_its_embedded_server(transactional_db, desk, tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path / "old"
    photo = tmp_path / "old/photos/Länk 💡.jpg"
    photo.parent.mkdir(parents=True)
    photo.write_bytes(b"\xff\xd8 a lamp")
    operation = desk.submit()
    call_command("backup", tmp_path / "backup")

    folder = {"cwd": tmp_path, "STREETDESK_DIR": tmp_path / "new", **desk.sandbox.env}
    restored = streetdesk("restore", "backup", "--yes", **folder)
    assert restored.returncode == 0, restored.stderr
    assert f"may have been received: 1 ({operation.reference})" in restored.stdout
    assert (tmp_path / "new/files/photos" / photo.name).read_bytes() == photo.read_bytes()
    assert "1 stored file" in streetdesk("backup", "again", **folder).stdout


@pytest.fixture
def connect_to(transactional_db):
    """Points Django at another server or database for the rest of the test."""
    own = dict(connection.settings_dict)

    def point(url):
        disconnect()
        address = urlsplit(url)
        connection.settings_dict.update(NAME=address.path[1:], PORT=address.port, PASSWORD=address.password)

    yield point
    disconnect()
    connection.settings_dict.update(own)


def test_a_database_copied_from_a_template_is_fenced(connect_to):
    name = connection.settings_dict["NAME"]
    disconnect()
    with psycopg.connect(url_of("postgres"), autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}_copy TEMPLATE {name}")
    connect_to(url_of(f"{name}_copy"))
    assert fence_status.read().moved == Cause.TABLES


def test_another_cluster_and_a_promotion_are_noticed_but_a_cold_copy_is_not(connect_to, tmp_path):
    back_up_plainly(tmp_path / "dump")
    port, password = free_port(), "secret"

    def cluster(name):
        return Postgres(data=tmp_path / name, log=tmp_path / "log", lock=tmp_path / f"{name}.lock", durable=False)

    first, copy = cluster("first"), cluster("copy")
    try:
        first.start(port, password)
        run("pg_restore", f"--dbname={database_url(port, password)}", tmp_path / "dump")
        connect_to(database_url(port, password))
        assert fence_status.read().moved == Cause.CLUSTER
        fence_status.settle_here()

        disconnect()
        first.stop()
        shutil.copytree(first.data, copy.data)
        copy.start(port, password)
        assert not fence_status.is_fenced()

        disconnect()
        copy.stop()
        Path(copy.data, "standby.signal").touch()
        copy.start(port, password)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_promote()")
        assert fence_status.read().moved == Cause.TIMELINE
    finally:
        disconnect()
        first.stop()
        copy.stop()
