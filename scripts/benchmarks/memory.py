"""One worker's resident memory as it works through many operations."""

import psutil

from scripts.benchmarks.contenders import Streetdesk
from scripts.benchmarks.rig import Rig

STEPS = 10


def run(rig: Rig, size: int) -> None:
    with Streetdesk(rig, delay_ms=0, senders=8) as streetdesk:
        worker = psutil.Process(streetdesk.worker.child.pid)
        for step in range(1, STEPS + 1):
            streetdesk.check(streetdesk.do(streetdesk.desk.new_assets(size // STEPS)))
            print(f"{step * (size // STEPS):>9,} confirmed: {worker.memory_info().rss / 1e6:.1f} MB", flush=True)
