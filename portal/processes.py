"""Streetdesk's long-running processes, which production and the demo share."""

import gc
import sys

PYTHON = [sys.executable, "-m"]


def module(line: str) -> list[str]:
    return PYTHON + line.split()


SCHEDULER = module("django scheduler")
WORKER = module("celery -A portal.celery worker --concurrency 16 --without-mingle --without-gossip --without-heartbeat")
GUNICORN = module("gunicorn --config python:portal.gunicorn")


def collect_less() -> None:
    """For a process that has loaded its code. A full collection would walk all of that, and pause for about 90 ms."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)
