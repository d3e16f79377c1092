"""For Celery's `--include`."""

from tests.support import stops

stops.install()
