import atexit
import subprocess
import sys

from django.db import connection


def run_in_child(*command: str, niceness: int = 0) -> None:
    """One of our commands, in a process that gives its memory back, and that ends with the scheduler."""
    connection.close()
    with subprocess.Popen(["nice", f"-n{niceness}", sys.executable, "-P", "-m", "django", *command]) as child:
        atexit.register(child.kill)
        child.wait()
        atexit.unregister(child.kill)
    if child.returncode:
        raise RuntimeError(f"{command[0]} ended with status {child.returncode}.")
