import signal
import subprocess
import sys

import pytest

from portal.local.system import free_port, wait_until
from tests.support.demos import ROOT, STREETDESK, Demo, processes_in, streetdesk

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("stage", "number"), [("Starting the database", signal.SIGINT), ("Preparing tables", signal.SIGTERM)]
)
def test_a_signal_during_start_up_leaves_nothing_running(tmp_path, stage, number):
    with Demo(tmp_path, [STREETDESK, "demo"]) as demo:
        demo.launch()
        demo.wait_to_say(stage)
        assert wait_until(lambda: len(demo.processes()) > 1, 20)
        for process, line in demo.processes().items():
            if line.startswith("postgres: "):
                process.suspend()
        demo.process.send_signal(number)
        assert demo.process.wait(20) == 0
        assert demo.processes() == {}
        assert "Traceback" not in demo.output


def test_a_bad_provider_file_is_explained(tmp_path):
    (tmp_path / "provider.toml").write_text("name = ")
    done = streetdesk("demo", "--port", free_port(), "--empty", "--provider", "provider.toml", cwd=tmp_path)
    assert done.returncode == 1
    assert "provider.toml" in done.stderr
    assert "Traceback" not in done.stderr
    assert processes_in(tmp_path) == {}


def test_a_demo_that_began_empty_starts_again_without_the_flag_and_stays_empty(tmp_path):
    with Demo(tmp_path, command=[STREETDESK, "demo", "--empty"]) as demo:
        demo.start()
        demo.stop()
        demo.command.remove("--empty")
        demo.start()
        assert "No sample operations" in demo.output
        assert demo.api("GET", "/assets")["items"] == demo.api("GET", "/operations")["items"] == []


def test_a_database_that_does_not_answer_is_explained(tmp_path, closed_port):
    url = f"postgresql://nobody:hidden@127.0.0.1:{closed_port}/nothing"
    done = streetdesk("demo", "--port", free_port(), cwd=tmp_path, DATABASE_URL=url)
    assert done.returncode == 1
    assert done.stderr.startswith("streetdesk: Cannot connect to the database")
    assert "hidden" not in done.stdout + done.stderr


def printed_by(code):
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def test_no_process_loads_a_heavy_library_before_it_needs_it():
    heavy = {
        "huggingface_hub",
        "mcp",
        "onnxruntime",
        "openpyxl",
        "pyproj",
        "rattler",
        "sklearn",
        "tokenizers",
    }
    code = "import sys, portal.wsgi, portal.urls, portal.scheduler, portal.demo.contents; print(*sys.modules)"
    loaded = printed_by(code)
    assert "portal.urls" in loaded
    assert heavy & loaded == set()


def test_a_worker_loads_no_admin_and_no_library_for_photos_even_to_make_a_link():
    code = """
import datetime, sys, uuid, portal.celery
portal.celery.app.loader.import_default_modules()
from recovery.providers import files
from recovery.providers.email import links
links.to_page(uuid.uuid4()), files.link("photo", datetime.datetime.now())
print(*sys.modules)
"""
    loaded = printed_by(code)
    assert "recovery.tasks" in loaded
    assert {"portal.urls", "portal.admin", "intake.admin", "PIL"} & loaded == set()


def test_a_program_can_import_a_page_of_admin_before_the_urls():
    code = "import django; django.setup(); import portal.accounts.admin, portal.urls; print('imported')"
    assert "imported" in printed_by(code)


def test_the_check_command_still_finds_a_fault_in_a_page_of_admin():
    code = """
import django; django.setup()
from django.contrib import admin
from django.core import checks
admin.ModelAdmin.list_display = ["nonsense"]
print(*(problem.id for problem in checks.run_checks(tags=["admin"])))
"""
    assert "admin.E108" in printed_by(code)


def test_the_process_that_watches_over_the_demo_holds_no_django():
    code = "import sys, portal.cli, portal.demo.stack; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
