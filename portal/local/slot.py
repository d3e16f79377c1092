"""A slot holds one process group at a time: `python -m portal.local.slot FILE COMMAND…`.

The group's processes inherit a lock on the file, which names the group. So what is left of an earlier occupant, such
as the workers of a killed gunicorn master, can be found and ended without risk to any other process.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from portal.local import LocalError
from portal.local.system import can_lock, locked, wait_until


def occupant(slot: Path) -> int | None:
    """The process group in the slot, if any of it lives."""
    if can_lock(slot):
        return None
    return int(slot.read_text() or 0) or None


def send(slot: Path, number: int) -> None:
    if group := occupant(slot):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def clear(slot: Path) -> None:
    def is_empty() -> bool:
        send(slot, signal.SIGKILL)
        return can_lock(slot)

    if not wait_until(is_empty, 2):
        raise LocalError(f"A process that cannot be stopped from here still holds {slot}.")


def occupy(slot: Path, command: list[str]) -> None:
    """Become the command. Whoever started this process has made it the leader of a group."""
    clear(slot)
    slot.write_text("")
    with locked(slot) as file:
        print(os.getpid(), file=file, flush=True)
        os.set_inheritable(file.fileno(), True)
        os.execv(command[0], command)


if __name__ == "__main__":
    occupy(Path(sys.argv[1]), sys.argv[2:])
