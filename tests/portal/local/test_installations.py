"""The main job, however Streetdesk was installed and whichever servers it is given."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
import redis

from tests.support.demos import ROOT, STREETDESK, Demo, plain_environment, streetdesk
from tests.support.servers import Valkey, need, throwaway_postgres

pytestmark = pytest.mark.slow


def run(*command):
    done = subprocess.run(command, env=plain_environment(), capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr


def uv(*arguments):
    path = os.pathsep.join([str(ROOT / ".venv/uv/bin"), *os.get_exec_path()])
    run(need(shutil.which("uv", path=path), "uv"), *arguments)


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """Away from the checkout. Its libraries and its state folder are shared, since making them takes the longest."""
    directory = tmp_path_factory.mktemp("elsewhere")
    uv("venv", "--python", sys.executable, directory / "venv")
    return directory


def install_and_do_the_main_job(directory, requirement):
    uv("pip", "uninstall", "--python", directory / "venv", "streetdesk")
    uv("pip", "install", "--python", directory / "venv", requirement)
    with Demo(directory, [directory / "venv/bin/streetdesk", "demo"]) as demo:
        demo.start()
        demo.assert_survives_a_lost_reply()
        page = demo.http("GET", "/accounts/login/")
        assert page.status_code == 200
        stylesheet = re.search(r'href="(/static/[^"]+\.css)"', page.text)[1]
        assert demo.http("GET", stylesheet).status_code == 200

        demo.process.send_signal(signal.SIGINT)
        assert (demo.process.wait(20), demo.processes()) == (0, {})
        assert demo.output.endswith("Stopping\n")


@pytest.mark.xdist_group("elsewhere")
def test_from_a_wheel(elsewhere, tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    install_and_do_the_main_job(elsewhere, wheel)


@pytest.mark.xdist_group("elsewhere")
def test_from_a_git_url(elsewhere, tmp_path):
    # A repository of its own holds the files as they are now, committed or not.
    git, repository = need(shutil.which("git"), "git"), tmp_path / "streetdesk.git"
    run(git, "init", "--bare", repository)
    here = [git, "--git-dir", repository, "--work-tree", ROOT, "-C", ROOT]
    run(*here, "add", "--all")
    run(*here, "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "--no-gpg-sign", "-m", "Test")
    install_and_do_the_main_job(elsewhere, f"git+{repository.as_uri()}")


def test_on_outside_servers_which_later_commands_find_too(tmp_path_factory, tmp_path):
    redis_server = need(shutil.which("redis-server"), "redis-server")
    outside = tmp_path_factory.mktemp("outside")
    with (
        throwaway_postgres(outside) as database_url,
        Valkey(outside, redis_server) as broker,
        Demo(tmp_path, [STREETDESK, "demo"], DATABASE_URL=database_url, REDIS_URL=broker.url) as demo,
    ):
        demo.start()
        assert (demo.facts["database_url"], demo.facts["redis_url"]) == (database_url, broker.url)
        assert not [line for line in demo.processes().values() if "postgres" in line or "valkey" in line]
        demo.assert_survives_a_lost_reply()
        with redis.Redis.from_url(broker.url) as client:
            assert "cmdstat_lpush" in client.info("commandstats")
        demo.stop()

        code = "import os; print(os.environ['DATABASE_URL'], os.environ['REDIS_URL'])"
        assert streetdesk("shell", "-v0", "-c", code, cwd=tmp_path).stdout.split() == [database_url, broker.url]
        assert not (demo.folder / "postgres").exists()
