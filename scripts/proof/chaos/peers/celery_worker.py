"""Celery's usual recipe: acknowledge late, and retry with backoff."""

import os

import httpx
from celery import Celery

from scripts.proof.chaos.peers.posting import post


def make_app(redis_url: str, database_url: str) -> Celery:
    # Results go to PostgreSQL, so that emptying Redis does not take them too.
    app = Celery("peer", broker=redis_url, backend=database_url.replace("postgresql:", "db+postgresql+psycopg:"))
    app.conf.update(
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        worker_enable_remote_control=False,
        broker_transport_options={"visibility_timeout": 30},  # the default is an hour, which a run cannot wait
        worker_prefetch_multiplier=0,  # as ours has: a full prefetch window stalls the threads pool
        result_backend_always_retry=True,
        result_backend_max_retries=20,  # enough to outlast a restart of PostgreSQL
        database_engine_options={"pool_pre_ping": True},
    )
    app.task(name="send", autoretry_for=(httpx.HTTPError,), retry_backoff=True, max_retries=3)(post)
    return app


if __name__ == "__main__":
    options = "--pool threads --concurrency 8 --without-mingle --without-gossip --without-heartbeat --loglevel INFO"
    make_app(os.environ["REDIS_URL"], os.environ["DATABASE_URL"]).worker_main(["worker", *options.split()])
