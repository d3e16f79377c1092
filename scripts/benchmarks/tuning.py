"""Tries DBOS's settings, so that the comparison is with its best."""

import itertools

from scripts.benchmarks.contenders import Dbos
from scripts.benchmarks.rig import Rig
from scripts.benchmarks.throughput import SENDERS, measure


def run(rig: Rig, size: int) -> None:
    for (delay_ms, senders), cap, poll in itertools.product(SENDERS.items(), ("queue", "threads"), (0.005, 0.02, 0.1)):
        dbos = Dbos(rig, delay_ms=delay_ms, senders=senders)
        dbos.cap, dbos.poll = cap, poll
        print(f"{delay_ms:>3} ms, capped by {cap:<7}, poll {poll:<5}: {measure(dbos, size)}", flush=True)
