"""Tries DBOS's settings, so that the comparison is with its best."""

import itertools
from statistics import median

from scripts.benchmarks.contenders import Dbos
from scripts.benchmarks.rig import Rig
from scripts.benchmarks.throughput import SENDERS, measure

ROUNDS = 3
SETTINGS = list(itertools.product(("queue", "threads"), (0.005, 0.02, 0.1)))


def run(rig: Rig, size: int) -> None:
    for delay_ms, senders in SENDERS.items():
        rates: dict[tuple[str, float], list[float]] = {setting: [] for setting in SETTINGS}
        for setting in SETTINGS * ROUNDS:
            dbos = Dbos(rig, delay_ms=delay_ms, senders=senders)
            dbos.cap, dbos.poll = setting
            rates[setting].append(measure(dbos, size).rate)
        for (cap, poll), found in rates.items():
            spread = f"{median(found):.0f}/s ({min(found):.0f} to {max(found):.0f})"
            print(f"{delay_ms:>3} ms, capped by {cap:<7}, poll {poll:<5}: {spread}", flush=True)
