"""The assistant's scheduled jobs."""

from datetime import timedelta

from django.utils import timezone

from intake.assistant import trainer
from intake.assistant.models import Run
from intake.children import run_in_child

LOOSE_RUNS_KEPT = timedelta(days=30)


def keep_learning() -> None:
    if trainer.due():
        run_in_child("assistant", "train", "--due", niceness=19)


def forget_loose_runs() -> None:
    """A run that belongs to no draft explains nothing for long, and it holds a caller's words."""
    Run.objects.filter(draft=None, created_at__lt=timezone.now() - LOOSE_RUNS_KEPT).delete()
