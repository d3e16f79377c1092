"""Real Celery workers, the scheduler and the web server, on the test database and the tests' Valkey."""

import itertools
import os
import signal
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import redis
from django.db import connection

from portal import processes
from portal.local.processes import web as web_command
from portal.local.system import HOST, free_port

ROOT = Path(__file__).resolve().parents[2]
# Generous, because a wait ends as soon as its condition holds and only a failing test sits it out.
PATIENCE = 90


def eventually(condition, seconds=PATIENCE):
    """Wait until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s."
        time.sleep(0.1)
    return found


class Process:
    def __init__(self, command, log, environment):
        self.log_path = log
        with log.open("wb") as output:
            self.child = subprocess.Popen(
                command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def alive(self):
        return self.child.poll() is None

    def wait_for(self, condition):
        eventually(lambda: not self.alive or condition())
        assert self.alive, self.log
        return self

    def kill(self):
        if self.alive:
            for process in [self.child, *psutil.Process(self.child.pid).children(recursive=True)]:
                process.kill()
        self.child.wait()

    def terminate(self):
        """SIGTERM. Returns the exit status."""
        self.child.terminate()
        return self.child.wait(PATIENCE)

    def freeze(self):
        self.child.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.child.send_signal(signal.SIGCONT)


class Stack:
    """Starts processes on request, with the demo's own command lines, and kills them all at the end."""

    def __init__(self, directory, valkey):
        self.directory, self.valkey = directory, valkey
        self.processes = []
        self._numbers = itertools.count(1)

    def __enter__(self):
        self.empty_redis()  # of the wake-ups that earlier tests left
        return self

    def __exit__(self, *error):
        for process in self.processes:
            process.kill()

    def start(self, **environment):
        """The usual pair. Returns the worker."""
        self.scheduler(**environment)
        return self.worker(**environment)

    def worker(self, *options, **environment):
        worker = self._spawn("worker", [*processes.WORKER, *options], environment)
        return worker.wait_for(lambda: " ready." in worker.log)

    def scheduler(self, **environment):
        return self._spawn("scheduler", processes.SCHEDULER, environment)

    def web(self, **environment):
        """gunicorn, at the returned process's `url`."""
        port = free_port()
        url = f"http://{HOST}:{port}"
        web = self._spawn("web", web_command(port), {"STREETDESK_URL": url} | environment)
        web.url = url
        return web.wait_for(lambda: _is_healthy(url))

    def empty_redis(self):
        with redis.Redis.from_url(self.valkey.url) as client:
            client.flushall()

    def wake_ups(self):
        with redis.Redis.from_url(self.valkey.url) as client:
            return client.llen("celery")

    def logs(self):
        return "\n".join(f"--- {process.log_path.name}\n{process.log}" for process in self.processes)

    def _spawn(self, name, command, changes):
        database = urlsplit(os.environ["DATABASE_URL"])._replace(path=connection.settings_dict["NAME"])
        environment = os.environ | {
            "DATABASE_URL": database.geturl(),
            "DJANGO_SETTINGS_MODULE": "portal.settings",
            "PYTHONUNBUFFERED": "1",
            "STREETDESK_EMBEDDER": "off",
        }
        process = Process(command, self.directory / f"{name}-{next(self._numbers)}.log", environment | changes)
        self.processes.append(process)
        return process


def _is_healthy(url):
    try:
        return httpx.get(f"{url}/healthz", trust_env=False).is_success
    except httpx.TransportError:
        return False
