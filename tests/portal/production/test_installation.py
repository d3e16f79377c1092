"""The production commands, as processes, with nothing but the environment to go by."""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import httpx
import psycopg
import pytest

from portal.local.system import free_port, wait_until
from tests.support.servers import throwaway_postgres

pytestmark = pytest.mark.slow

HOST = "desk.example.org"
STREETDESK = [sys.executable, "-c", "from portal.cli import main; main()"]


@pytest.fixture
def environment():
    return {name: value for name, value in os.environ.items() if not name.startswith("STREETDESK_")} | {
        "STREETDESK_URL": f"https://{HOST}",
        "STREETDESK_SECRET_KEY": secrets.token_hex(32),
        "STREETDESK_EMBEDDER": "off",
        "DATABASE_URL": f"postgresql://streetdesk:hidden-password@127.0.0.1:{free_port()}/nothing",
    }


@pytest.fixture
def run(environment, tmp_path):
    def run(*arguments, program=STREETDESK, **changes):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 300}
        return subprocess.run([*program, *arguments], env=environment | changes, cwd=tmp_path, **options)

    return run


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("STREETDESK_SECRET_KEY", ""),
        ("DATABASE_URL", " "),
        ("STREETDESK_URL", f"http://{HOST}"),
        ("STREETDESK_URL", f"https://{HOST}:port"),
        ("DATABASE_URL", "host=db password=hidden-password"),
        ("DATABASE_URL", "postgresql://streetdesk:hidden-password/with-a-slash@db/streetdesk"),
        ("REDIS_URL", "localhost:6379"),
        ("EMAIL_URL", "mail.example.org"),
        ("EMAIL_URL", "filemail:///mail"),
        ("EMAIL_URL", "memorymail://"),
        ("STREETDESK_IDLE_MINUTES", "an hour"),
        ("STREETDESK_KEEP_CALLERS_DAYS", "0"),
        ("STREETDESK_TIME_ZONE", "London"),
        ("STREETDESK_LOG_LEVEL", "verbose"),
        ("STREETDESK_OIDC_ISSUER", "http://login.example.org"),
    ],
)
def test_a_missing_or_unsafe_setting_stops_any_program_with_one_line(run, name, value):
    result = run(program=[sys.executable, "-c", "import portal.settings"], **{name: value})
    assert result.returncode == 1
    assert re.fullmatch(f"streetdesk: {name} .*\n", result.stdout)
    assert "hidden-password" not in result.stdout


def test_an_empty_setting_is_unset_and_a_dollar_is_only_a_character(run):
    show = "from portal.settings import *; print(SECRET_KEY, TIME_ZONE, EMAIL_BACKEND)"
    result = run(
        program=[sys.executable, "-c", show], STREETDESK_SECRET_KEY="$x", STREETDESK_TIME_ZONE="", EMAIL_URL=""
    )
    assert result.stdout == "$x Europe/London django.core.mail.backends.dummy.EmailBackend\n"


def test_setup_prints_no_link_to_an_address_that_nobody_gave(run):
    result = run("setup", "--org=north", "--name=North", "--admin=first", "--email=a@example.org", STREETDESK_URL="")
    assert (result.returncode, "Set STREETDESK_URL" in result.stdout) == (1, True)


def test_the_web_server_refuses_a_weak_secret_key(run):
    result = run("web", "--bind", f"127.0.0.1:{free_port()}", STREETDESK_SECRET_KEY="changeme")
    assert result.returncode == 1
    assert "SECRET_KEY has less than 50 characters" in result.stdout


def test_doctor_says_why_the_database_does_not_answer(run):
    result = run("doctor")
    assert result.returncode == 1
    assert re.search(r"FAULT +database: .*Connection refused", result.stdout)
    assert "hidden-password" not in result.stdout


def test_from_an_empty_database_to_a_healthy_installation(run, environment, tmp_path, sandbox, own_valkey):
    with ExitStack() as stack:
        postgres = stack.enter_context(ExitStack())
        folder = postgres.enter_context(tempfile.TemporaryDirectory(prefix="streetdesk-tests-"))
        environment |= sandbox.env | {
            "DATABASE_URL": postgres.enter_context(throwaway_postgres(Path(folder))),
            "REDIS_URL": own_valkey.url,
        }
        assert "no issues" in run("check", "--deploy").stdout
        setup = run("setup", "--org=north", "--name=North Council", "--admin=first", "--email=first@example.org")
        link = re.search(f"https://{HOST}(/\\S+)", setup.stdout)[1]

        port, processes = free_port(), {}
        for name, *options in (["web", f"--bind=127.0.0.1:{port}", "--processes=1"], ["worker"], ["scheduler"]):
            log = stack.enter_context((tmp_path / f"{name}.log").open("w"))
            command = [*STREETDESK, name, *options]
            processes[name] = stack.enter_context(subprocess.Popen(command, env=environment, cwd=tmp_path, stderr=log))
            stack.callback(processes[name].terminate)
        (tmp_path / "provider.toml").write_text(
            f'name = "highways"\nprotocol = "intake-v1"\nurl = "{sandbox.url}"\n'
            'write_token_env = "SANDBOX_WRITE_TOKEN"\nread_token_env = "SANDBOX_READ_TOKEN"\n'
        )
        run("provider", "add", "provider.toml", "--org=north")
        assert wait_until(lambda: _heartbeats(environment["DATABASE_URL"]) == 2, 120)
        doctor = run("doctor")
        assert doctor.returncode == 0, doctor.stdout

        web = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60))
        assert web.get("/readyz").status_code == 200
        assert web.get("/", headers={"Host": HOST}).headers["Location"] == f"https://{HOST}/"
        assert web.get("/", headers={"Host": "other.example.org"}).status_code == 400
        page = web.get(link, headers={"Host": HOST, "X-Forwarded-Proto": "https"})
        assert "set-password" in page.headers["Location"]
        assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
        assert re.match(r"__Host-.*HttpOnly.*Secure", page.headers["Set-Cookie"])
        # http.client reads nothing until it has sent everything.
        plain = stack.enter_context(closing(HTTPConnection("127.0.0.1", port, timeout=60)))
        plain.request("POST", "/api/v1/requests", b"x" * 20_000_000, {"Host": HOST, "X-Forwarded-Proto": "https"})
        assert plain.getresponse().status == 413

        for name in ("worker", "scheduler"):
            processes[name].terminate()
            assert processes[name].wait(60) == 0
        postgres.close()
        assert [web.get(path).status_code for path in ("/livez", "/readyz")] == [200, 503]
        processes["web"].terminate()
        assert processes["web"].wait(60) == 0
    assert all(json.loads(line)["level"] for line in (tmp_path / "web.log").read_text().splitlines())


def _heartbeats(url):
    with psycopg.connect(url) as database:
        return database.execute("SELECT count(*) FROM heartbeats_heartbeat").fetchone()[0]
