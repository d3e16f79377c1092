"""Operations a second, from the first submit to the last stored receipt."""

import json
import time
from statistics import median
from typing import NamedTuple

from scripts.benchmarks.contenders import Api, Contender, Dbos, Floor, Streetdesk
from scripts.benchmarks.desk import the_desk
from scripts.benchmarks.rig import Rig, cpu_seconds

SENDERS = {0: 8, 200: 64}  # by the service's latency in ms
ROUNDS = 5


class Run(NamedTuple):
    rate: float
    cpu_ms: list[float]  # for each operation: in this process, in the contender's own, and in PostgreSQL

    def __str__(self) -> str:
        here, own, postgres = self.cpu_ms
        return f"{self.rate:5.0f}/s   CPU ms each: submitters {here:.2f}, workers {own:.2f}, PostgreSQL {postgres:.2f}"


def run(rig: Rig, size: int) -> None:
    ratios = {}
    for delay_ms, senders in SENDERS.items():
        print(f"\nService latency {delay_ms} ms, {senders} senders, {size} operations a run")
        rates: dict[type[Contender], list[float]] = {kind: [] for kind in (Streetdesk, Dbos, Floor, Api)}
        for number in range(ROUNDS):
            pair = [Dbos, Streetdesk] if number % 2 else [Streetdesk, Dbos]
            for kind in [*pair, *([Floor, Api] if number == ROUNDS // 2 else [])]:
                result = measure(kind(rig, delay_ms=delay_ms, senders=senders), size)
                rates[kind].append(result.rate)
                print(f"  {kind.name:<11}{result}", flush=True)
        by_round = [ours / theirs for ours, theirs in zip(rates[Streetdesk], rates[Dbos], strict=True)]
        ratios[str(delay_ms)] = round(median(by_round), 2)
        print("  Medians:", ", ".join(f"{kind.name} {median(found):.0f}/s" for kind, found in rates.items()))
        print("  Streetdesk to DBOS, by round:", ", ".join(f"{ratio:.2f}" for ratio in by_round))
    print(json.dumps({"ratio_to_dbos": ratios}))


def measure(contender: Contender, size: int) -> Run:
    def cpu() -> list[float]:
        own = [process.child.pid for process in contender.processes]
        return [time.process_time(), cpu_seconds(*own), cpu_seconds(contender.rig.postgres_pid)]

    warm_up, assets = the_desk().new_assets(size // 10), the_desk().new_assets(size)
    with contender:
        contender.check(contender.do(warm_up))
        contender.rig.database.execute("VACUUM ANALYZE")  # as autovacuum would have, on any site but a new one
        before, started = cpu(), time.perf_counter()
        keys = contender.do(assets)
        seconds, after = time.perf_counter() - started, cpu()
        contender.check(keys)
    return Run(size / seconds, [(end - start) * 1000 / size for start, end in zip(before, after, strict=True)])
