"""The command lines of Streetdesk's processes, which production and the demo share."""

import sys

PYTHON = [sys.executable, "-m"]


def module(line: str) -> list[str]:
    return PYTHON + line.split()


SCHEDULER = module("django scheduler")
WORKER = module("celery -A portal.celery worker --concurrency 16 --without-mingle --without-gossip --without-heartbeat")
GUNICORN = module("gunicorn --config python:portal.gunicorn")
