"""Locks, ports, private files and waiting.

Whether something still runs is told by file locks, not by process ids: the kernel drops a lock however its holder
ends, whereas an id may belong to a zombie or to a stranger by now.
"""

import fcntl
import os
import random
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

HOST = "127.0.0.1"
# Below the range that the kernel gives to outgoing connections, which could take a server's port while it restarts.
PORTS = range(20_000, 32_000)


@contextmanager
def locked(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[IO[str]]:
    with path.open("a") as file:
        fcntl.flock(file, mode)
        yield file


def can_lock(path: Path, mode: int = fcntl.LOCK_SH) -> bool:
    try:
        with locked(path, mode | fcntl.LOCK_NB):
            return True
    except BlockingIOError:
        return False


def _can_bind(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def port_is_taken(port: int) -> bool:
    # A process that was killed a moment ago may not have let go of it yet.
    return not wait_until(lambda: _can_bind(port), 0.5)


def free_port() -> int:
    # SystemRandom, because two programs that seed the shared generator alike must not choose alike.
    return next(port for port in random.SystemRandom().sample(PORTS, 100) if _can_bind(port))


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step with one that only its owner can read."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, prefix=".", delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def last_lines(log: Path) -> str:
    return "\n".join([f"The end of {log}:", *log.read_text(errors="replace").splitlines()[-15:]])


def wait_until(done: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
