"""Turns an upload into a plain JPEG. Only its pixels are kept: no position, no camera, nothing hidden after them."""

import io
import logging
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.core.files import File, locks
from PIL import Image

from intake.steps import pixels
from intake.steps.pixels import MEGABYTE
from recovery.errors import Invalid

log = logging.getLogger(__name__)

SIZE_LIMIT = 15 * MEGABYTE
MEMORY_LIMIT = 600 * MEGABYTE
SECONDS_TO_OPEN = 20
SECONDS_TO_WAIT = 20
# Every process of an installation has this file, and locking it needs no room on a disk.
TURN = Path(pixels.__file__)


class Busy(Invalid):
    """An Invalid, so that a page shows it where it shows any other refused file."""

    status = 503
    code = "busy"


@dataclass(frozen=True)
class Picture:
    data: bytes
    width: int
    height: int


def quoted(name: str | None) -> str:
    return f"“{(name or 'The file')[:80]}”"


def cleaned(upload: "File[Any]") -> Picture:
    """Raises Invalid, naming the file."""
    name = quoted(upload.name)
    if upload.size > SIZE_LIMIT:
        raise Invalid({"photos": f"{name} is too large. A photo can have {SIZE_LIMIT // MEGABYTE} MB at most."})
    command = [sys.executable, "-P", pixels.__file__, str(MEMORY_LIMIT)]
    try:
        with _turn(name):
            upload.seek(0)
            child = subprocess.run(
                command, input=upload.read(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, timeout=SECONDS_TO_OPEN
            )
    except subprocess.TimeoutExpired:
        raise Invalid({"photos": f"{name} takes too long to open. Save a smaller copy, and add that."}) from None
    if child.returncode == pixels.REFUSED:
        raise Invalid({"photos": f"{name} {child.stdout.decode()}"})
    if child.returncode:
        log.warning("The process that opens a photo failed", extra={"status": child.returncode})
        raise Invalid({"photos": f"{name} could not be opened. Save a smaller copy as a JPEG, and add that."})
    return Picture(child.stdout, *Image.open(io.BytesIO(child.stdout), formats=["JPEG"]).size)


@contextmanager
def _turn(name: str) -> Iterator[None]:
    """One picture at a time among all threads and processes, so that many need no more memory than one."""
    deadline = time.monotonic() + SECONDS_TO_WAIT
    with TURN.open("rb") as file:
        while not locks.lock(file, locks.LOCK_EX | locks.LOCK_NB):
            if time.monotonic() > deadline:
                raise Busy({"photos": f"{name} was not added, as many photos are arriving. Try again in a minute."})
            time.sleep(0.02)
        yield
