"""The rows of the capability table, each played by a sandbox that gives no more than its contract promises."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from recovery import clock
from recovery.rules.contract import Terms
from sandbox import app, client, records, writes
from sandbox.server import Server
from sandbox.service import Secrets, Service
from sandbox.settings import Settings
from tests.support.services import NOTHING_CREATED

START = datetime(2025, 6, 2, 9, tzinfo=UTC)
TICK = timedelta(microseconds=1)
SKEW = 2
VERIFIED = {"verified": "The sandbox's own tests", "clock_skew": SKEW}
FAULTS = [
    *("drop_before", "drop_after", "ok", "delay_write", "error_before", "error_after", "garble_after"),
    *("busy", "invalid", "forbidden", "bad_request_after"),
]


@dataclass(frozen=True)
class Row:
    contracts: list[dict]
    protocol: str = "intake-v1"
    faults: list[str] = field(default_factory=lambda: [*FAULTS, "stored_error", "wrong_receipt"])
    amends: bool = False


ROWS = {
    "key": Row(
        [
            VERIFIED | {"replay_window": 3600, "lookup": True},
            VERIFIED | {"replay_window": 40, "lookup": True},
            VERIFIED | {"replay_window": 40},
            VERIFIED | {"replay_window": 20, "lookup": True, "absence_proven_after": 10},
        ]
    ),
    "bounded lookup": Row([VERIFIED | {"lookup": True, "absence_proven_after": bound} for bound in (10, 0, 100)]),
    "unbounded lookup": Row(
        [
            {"lookup": True, "nothing_created": NOTHING_CREATED},
            {"lookup": True},
            VERIFIED | {"lookup": True, "replay_window": 3600, "absence_proven_after": 10},  # more than Open311 can
        ],
        protocol="open311",
        faults=[*FAULTS, "token"],
    ),
    "versioned resource": Row(
        [
            VERIFIED | {"replay_window": 3600, "lookup": True},
            VERIFIED | {"lookup": True, "absence_proven_after": 10},
        ],
        amends=True,
    ),
    "nothing": Row([{}, {"replay_window": 3600, "lookup": True}]),  # a claim that nobody verified is no promise
}


class Time:
    """One clock for the ledger and the sandbox. It moves only when it is read or told to, so a run repeats exactly."""

    def __init__(self):
        self.moment = START

    def now(self, reading=None):
        self.moment += TICK
        return self.moment - TICK

    def advance_to(self, moment):
        self.moment = max(self.moment, moment)


class Provider:
    """The sandbox, over real HTTP but in this process, where it can share the clock."""

    def __init__(self, time):
        self.time, self.secrets = time, client.new_secrets()
        self.server = Server(0, lambda request: app.answer(self.service, request))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.skew = timedelta()

    def start_afresh(self, row, contract, budget, skew):
        """Returns the terms to register."""
        self.skew, self.delayed, self.planted = timedelta(seconds=skew), [], set()
        keyed = row.protocol == "intake-v1"
        self.key_lifetime = contract.get("replay_window") if keyed and contract.get("verified") else None
        self.lag = contract.get("absence_proven_after") if keyed else None
        worst = Settings(forget_keys=not self.key_lifetime, key_lifetime=self.key_lifetime, lookup_lag=self.lag or 0)
        self.service = Service(":memory:", Secrets(*self.secrets.values()), worst)
        head = {"name": "highways", "protocol": row.protocol, "url": self.url + "/open311" * (not keyed)}
        tokens = {"write_token_env": "SANDBOX_WRITE_TOKEN", "read_token_env": "SANDBOX_READ_TOKEN"}
        return Terms.model_validate(head | tokens | {"contract": contract, "budget": budget})

    @contextmanager
    def misbehaving(self, fault, lookup):
        """For one call. Gives a list, which afterwards holds what arrived."""
        before, arrived = self.arrivals(), []
        self.service.scripts.add("", [fault])
        # Where the contract bounds the delay, a lookup may fail but not hide a request for longer.
        self.service.scripts.set_lookup("", "refuse" if lookup == "empty" and self.lag is not None else lookup)
        yield arrived
        self.service.scripts.clear()
        arrived += self.arrivals()[len(before) :]

    @contextmanager
    def down(self, is_down):
        self.service.configure({"outage": "error_before" if is_down else None})
        yield
        self.service.configure({"outage": None})

    def arrivals(self):
        return self.service.database.run("SELECT * FROM calls ORDER BY id")

    def effects(self, operation):
        """What the operation's own writes stored."""
        where = "operation_id = ? OR (protocol = 'open311' AND instr(text, ?))"
        found = self.service.records.select(where, str(operation.id), operation.reference)
        return [record for record in found if record.request_id not in self.planted or record.action != "request"]


@contextmanager
def serving(monkeypatch):
    provider = Provider(Time())
    monkeypatch.setattr(clock, "now", provider.time.now)
    monkeypatch.setattr(records, "datetime", SimpleNamespace(now=lambda zone: provider.time.now() + provider.skew))
    monkeypatch.setattr(writes, "later", lambda seconds, commit: provider.delayed.append(commit))
    for name, secret in provider.secrets.items():
        monkeypatch.setenv(name, secret)
    with provider.server:
        threading.Thread(target=provider.server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.server.shutdown()
