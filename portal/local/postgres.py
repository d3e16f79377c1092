"""One embedded PostgreSQL cluster. Whoever calls `start` or `stop` makes sure that nobody else does at that moment."""

import hashlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from portal.local import LocalError
from portal.local.programs import program
from portal.local.system import HOST, can_lock, last_lines, locked, wait_until

NAME = "streetdesk"  # of the role and of the database
STOP_SECONDS = 4


def database_url(port: int, password: str) -> str:
    return f"postgresql://{NAME}:{password}@{HOST}:{port}/{NAME}"


class Postgres:
    def __init__(self, *, data: Path, log: Path, lock: Path, durable: bool = True) -> None:
        self.data, self.log, self.durable = data, log, durable
        # Every process of the cluster inherits the lock, and shows the label in its title.
        self.lock = lock
        self.label = "streetdesk-" + hashlib.sha256(bytes(data)).hexdigest()[:16]
        self._child: subprocess.Popen[bytes] | None = None

    def postmaster(self) -> psutil.Process | None:
        with suppress(psutil.Error, IndexError, ValueError):
            process = psutil.Process(int(self._pid_file()[0]))
            if self._owns(process):
                return process
        return None

    def is_ready(self) -> bool:
        return self.postmaster() is not None and "ready" in self._pid_file()

    def start(self, port: int, password: str) -> None:
        self.stop()  # the children of a killed postmaster may linger
        if not self.data.exists():
            self._create(password)
        # No process of the cluster is left, but PostgreSQL would take a zombie with the old id for one.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        settings = {
            "cluster_name": self.label,
            "listen_addresses": HOST,
            "port": port,
            "unix_socket_directories": "",
            "max_connections": 200,
            "fsync": "on" if self.durable else "off",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        self._child = child = self._spawn(self.data, "postgres", *options)
        wait_until(lambda: self.is_ready() or child.poll() is not None, 120)
        if not self.is_ready():
            raise LocalError(f"PostgreSQL did not start. {last_lines(self.log)}")

    def stop(self) -> None:
        if postmaster := self.postmaster():
            self._signal_all(signal.SIGCONT)
            with suppress(psutil.NoSuchProcess):
                postmaster.send_signal(signal.SIGINT)
            wait_until(lambda: can_lock(self.lock), STOP_SECONDS)
        if not wait_until(self._kill_the_rest, 2):
            raise LocalError(f"A PostgreSQL process that cannot be stopped from here still uses {self.data}.")
        if self._child:
            self._child.wait()

    def _create(self, password: str) -> None:
        # Made aside and then renamed, so that an interruption leaves no half-made cluster.
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        self._run(
            draft,
            "initdb",
            f"--username={NAME}",
            "--auth-host=scram-sha-256",
            "--auth-local=reject",
            "--encoding=UTF8",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
            *([] if self.durable else ["--no-sync"]),
        )
        script = f"ALTER ROLE {NAME} PASSWORD '{password}'\nCREATE DATABASE {NAME}\n"
        options = ["--exit_on_error=on", "--log_min_error_statement=panic", *([] if self.durable else ["-F"])]
        self._run(draft, "postgres", "--single", *options, "postgres", script=script)
        draft.rename(self.data)

    def _run(self, data: Path, name: str, *arguments: str, script: str = "") -> None:
        with self._spawn(data, name, *arguments, stdin=subprocess.PIPE) as process:
            try:
                process.communicate(script.encode())
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            raise LocalError(f"Could not create the database. {last_lines(self.log)}")

    def _spawn(
        self, data: Path, name: str, *arguments: str, stdin: int = subprocess.DEVNULL
    ) -> subprocess.Popen[bytes]:
        account: dict[str, Any] = {}
        path = str(data)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            if data.stat().st_uid != nobody.pw_uid:  # new, or copied by root
                for entry in (*data.rglob("*"), data):
                    os.chown(entry, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
            if sys.platform == "linux":
                # The directory is entered while still root. By this name PostgreSQL then needs no right to the
                # folders above it, so the data can stay in a private folder, even inside root's home.
                path = "/proc/self/cwd"
        command = [str(program(name)), *arguments]
        with locked(self.lock) as lock, self.log.open("ab") as log:
            return subprocess.Popen(
                command,
                cwd=data,
                env={"PGDATA": path, "PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
                stdin=stdin,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                process_group=0,  # Ctrl-C in one terminal must not stop it under a command in another
                **account,
            )

    def _pid_file(self) -> list[str]:
        try:
            return (self.data / "postmaster.pid").read_text(errors="replace").split()
        except FileNotFoundError:
            return []

    def _owns(self, process: psutil.Process) -> bool:
        return process.name() == "postgres" and self.label in " ".join(process.cmdline())

    def _signal_all(self, number: int) -> None:
        # Each of PostgreSQL's processes has a session of its own, so no process group holds them all.
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if self._owns(process):
                    process.send_signal(number)

    def _kill_the_rest(self) -> bool:
        if can_lock(self.lock):
            return True
        self._signal_all(signal.SIGKILL)
        return False
