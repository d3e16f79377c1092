"""Four ways to accept a report durably, post it, and store the receipt."""

import uuid
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Self

from dbos import DBOSClient
from django.db import connections
from psycopg.types.json import Jsonb
from psycopg_pool import ConnectionPool

from portal import processes
from recovery.models import Operation
from recovery.rules.states import State
from scripts.benchmarks import posting
from scripts.benchmarks.desk import the_desk
from scripts.benchmarks.rig import Rig, is_idle, require
from tests.support.stack import Process

SUBMITTERS = 4


class Contender(ExitStack):
    """Its processes run only inside its `with` block, so that an idle one takes nothing from the others."""

    name: str
    unfinished: str  # SQL that finds a row while any receipt has yet to be stored

    def __init__(self, rig: Rig, *, delay_ms: int | str, senders: int) -> None:
        super().__init__()
        self.rig, self.url, self.senders = rig, rig.service(delay_ms), senders
        self.processes: list[Process] = []

    def __enter__(self) -> Self:
        self.start()
        return self

    def start(self) -> None:
        raise NotImplementedError

    def submit(self, asset: str) -> str:
        """Returns the key that the service will see."""
        raise NotImplementedError

    def receipts(self, keys: list[str]) -> Iterable[tuple[object, str]]:
        raise NotImplementedError

    def keep(self, process: Process) -> Process:
        self.processes.append(process)
        self.callback(process.kill)
        return process

    def do(self, assets: list[str]) -> list[str]:
        def submit_share(number: int) -> list[str]:
            with closing(connections["default"]):
                return [self.submit(asset) for asset in assets[number::SUBMITTERS]]

        with ThreadPoolExecutor(SUBMITTERS) as submitters:
            keys = [key for share in submitters.map(submit_share, range(SUBMITTERS)) for key in share]
        self.rig.wait_while(self.unfinished, every=0.02)
        return keys

    def check(self, keys: list[str]) -> None:
        stored = {str(key): [request_id] for key, request_id in self.receipts(keys)}
        require(len(stored) == len(keys), f"{self.name} stored {len(stored)} receipts for {len(keys)} reports")
        require(stored == self.rig.take_store(), f"{self.name}'s receipts differ from the service's own store")


class Streetdesk(Contender):
    name = "Streetdesk"
    unfinished = "SELECT FROM recovery_operation WHERE next_action_at IS NOT NULL"

    def start(self) -> None:
        self.desk = the_desk()
        self.desk.use_provider(self.url, senders=self.senders)
        scheduler = self.keep(self.rig.site.start("scheduler", processes.SCHEDULER))
        self.worker = self.keep(self.rig.start("worker", processes.WORKER))
        scheduler.wait_for(lambda: is_idle(scheduler.child.pid))  # it starts by training the assistant

    def submit(self, asset: str) -> str:
        return str(self.desk.submit(asset).pk)

    def receipts(self, keys: list[str]) -> Iterable[tuple[object, str]]:
        return Operation.objects.filter(pk__in=keys, state=State.CONFIRMED).values_list("pk", "request_id")


class Api(Streetdesk):
    name = "HTTP API"

    def start(self) -> None:
        super().start()
        self.keep(self.rig.start_web())

    def submit(self, asset: str) -> str:
        headers = {"Authorization": f"Bearer {self.desk.token}", "Idempotency-Key": asset}
        address = f"{self.rig.web_url}/api/v1/requests"
        return (
            posting.client()
            .post(address, json=posting.report_of(asset), headers=headers)
            .raise_for_status()
            .json()["id"]
        )


class Dbos(Contender):
    """`scripts/benchmark tuning` finds no settings that are clearly better."""

    name = "DBOS"
    unfinished = "SELECT FROM dbos.workflow_status WHERE status IN ('ENQUEUED', 'PENDING')"
    poll, cap = 0.02, "threads"

    def start(self) -> None:
        settings = [str(self.senders), str(self.poll), self.cap]
        self.keep(self.rig.start("dbos", [*processes.PYTHON, "scripts.benchmarks.dbos_worker", *settings]))
        self.client = DBOSClient(system_database_url=self.rig.site.database_url)
        self.callback(self.client.destroy)

    def submit(self, asset: str) -> str:
        key = str(uuid.uuid4())
        where = {"queue_name": "requests", "workflow_name": "send", "workflow_id": key}
        self.client.enqueue(where, self.url, key, posting.report_of(asset))
        return key

    def receipts(self, keys: list[str]) -> Iterable[tuple[object, str]]:
        done = self.client.list_workflows(workflow_ids=keys, status="SUCCESS", load_input=False)
        return [(workflow.workflow_id, workflow.output) for workflow in done]


class Floor(Contender):
    """psycopg and httpx alone, in one process: an insert, the call and an update. It checks and recovers nothing."""

    name = "floor"
    unfinished = "SELECT FROM floor WHERE request_id IS NULL"

    def start(self) -> None:
        self.rig.database.execute("DROP TABLE IF EXISTS floor")
        self.rig.database.execute("CREATE TABLE floor (key text PRIMARY KEY, report jsonb, request_id text)")
        pool = ConnectionPool(self.rig.site.database_url, min_size=16, kwargs={"autocommit": True}, open=True)
        self.pool = self.enter_context(pool)
        self.threads = self.enter_context(ThreadPoolExecutor(self.senders))

    def submit(self, asset: str) -> str:
        key, report = str(uuid.uuid4()), posting.report_of(asset)
        with self.pool.connection() as connection:
            connection.execute("INSERT INTO floor VALUES (%s, %s)", [key, Jsonb(report)])
        self.threads.submit(self._send, key, report)
        return key

    def _send(self, key: str, report: dict[str, str]) -> None:
        request_id = posting.post(self.url, key, report)
        with self.pool.connection() as connection:
            connection.execute("UPDATE floor SET request_id = %s WHERE key = %s", [request_id, key])

    def receipts(self, keys: list[str]) -> Iterable[tuple[object, str]]:
        return self.rig.database.execute("SELECT key, request_id FROM floor WHERE key = ANY(%s)", [keys]).fetchall()
