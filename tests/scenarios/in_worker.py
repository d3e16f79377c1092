"""For Celery's `--include`."""

from tests.scenarios import stops

stops.install()
