"""The assistant's scheduled jobs."""

import atexit
import subprocess
import sys
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from intake.assistant import trainer
from intake.assistant.models import Run

LOOSE_RUNS_KEPT = timedelta(days=30)


def keep_learning() -> None:
    """Trains in a child process, which yields the processor to everything else and gives its memory back."""
    if not trainer.due():
        return
    connection.close()
    with subprocess.Popen(
        ["nice", "-n19", sys.executable, "-P", "-m", "django", "assistant", "train", "--due"]
    ) as child:
        atexit.register(child.kill)  # so that it ends with the scheduler
        child.wait()
        atexit.unregister(child.kill)
    if child.returncode:
        raise RuntimeError(f"Training ended with status {child.returncode}.")


def forget_loose_runs() -> None:
    """A run that belongs to no draft explains nothing for long, and it holds a caller's words."""
    Run.objects.filter(draft=None, created_at__lt=timezone.now() - LOOSE_RUNS_KEPT).delete()
