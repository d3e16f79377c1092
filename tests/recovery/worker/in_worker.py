"""For Celery's `--include`."""

from tests.recovery.worker import stops

stops.install()
