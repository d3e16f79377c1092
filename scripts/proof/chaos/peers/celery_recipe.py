import json
import sys

import psycopg
import redis
from kombu.exceptions import OperationalError

from sandbox.client import StoredRequest
from scripts.proof.chaos import plan
from scripts.proof.chaos.judging import Says, Shown
from scripts.proof.chaos.peers import celery_worker
from scripts.proof.chaos.running import Options
from scripts.proof.chaos.site import Site

QUIET_CHECKS = 15  # a retry whose message Redis lost may still be counting down in a worker's memory


class CeleryRecipe:
    worker = [sys.executable, "-m", celery_worker.__name__]
    unavailable = (OperationalError, redis.RedisError)

    def __init__(self, site: Site, provider: plan.Provider, options: Options) -> None:
        self.site, self.quiet, self.finished = site, 0, 0
        self.app = celery_worker.make_app(site.valkey.url, site.database_url)
        site.stack.callback(self.app.close)
        self.app.AsyncResult("none").ready()  # makes the tables, before three workers try to at once

    def submit(self, intent: plan.Intent) -> None:
        self.app.send_task("send", (intent.number, intent.asset, intent.description), task_id=str(intent.number))

    def is_idle(self) -> bool:
        """Workers go on with what they have fetched after Redis has lost it, so the results must stand still too."""
        before, self.finished = self.finished, len(self.shown())
        with redis.Redis.from_url(self.site.valkey.url) as server:
            self.quiet = 0 if server.exists("celery", "unacked") or self.finished > before else self.quiet + 1
        return self.quiet >= QUIET_CHECKS

    def shown(self) -> dict[int, Shown]:
        with psycopg.connect(self.site.database_url) as database:
            rows = database.execute("SELECT task_id, status, result FROM celery_taskmeta").fetchall()
        failed = {int(task): Shown(Says.FAILED) for task, status, _ in rows if status == "FAILURE"}
        return failed | {
            int(task): Shown(Says.RECEIVED, json.loads(result)) for task, status, result in rows if status == "SUCCESS"
        }

    def own_checks(self, store: list[StoredRequest]) -> dict[str, int]:
        return {}
