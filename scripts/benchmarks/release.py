"""Throughput beside release 0.1.0. Each runs its own code on a site of its own, and they take turns."""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from scripts.benchmarks.rig import require
from tests.support.stack import ROOT

RELEASE = "d549edee93c26f651d43b7eb8fc814eb4d0e2a85"
SENDERS = {0: 8, 200: 64}
ROUNDS = 9
# It names only what both trees have. Each line of input asks for one run.
RUNNER = """
import sys
from portal import gunicorn
from scripts.benchmarks.rig import running
with running() as rig:
    from scripts.benchmarks.contenders import Streetdesk
    from scripts.benchmarks.throughput import measure
    gunicorn.post_worker_init(None)
    print("ready", flush=True)
    for line in sys.stdin:
        delay_ms, senders, size = map(int, line.split())
        result = measure(Streetdesk(rig, delay_ms=delay_ms, senders=senders), size)
        print(result.rate, result, sep="|", flush=True)
"""


def run(size: int) -> None:
    with ExitStack() as stack:
        old = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="streetdesk-release-")))
        tree = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x"], cwd=old, input=tree, check=True)
        runners = {name: stack.enter_context(_start(folder)) for name, folder in (("0.1.0", old), ("this tree", ROOT))}
        ratios = {}
        for delay_ms, senders in SENDERS.items():
            print(f"\nService latency {delay_ms} ms, {senders} senders, {size} operations a run")
            by_round = []
            for number in range(ROUNDS):
                rates = {}
                for name in sorted(runners, reverse=bool(number % 2)):
                    print(delay_ms, senders, size, file=runners[name].stdin, flush=True)
                    rate, _, words = runners[name].stdout.readline().partition("|")
                    require(words, f"{name} did not finish its run")
                    rates[name] = float(rate)
                    print(f"  {name:<11}{words}", end="", flush=True)
                by_round.append(rates["this tree"] / rates["0.1.0"])
            ratios[str(delay_ms)] = round(median(by_round), 2)
            print("  This tree to 0.1.0, by round:", ", ".join(f"{ratio:.2f}" for ratio in by_round))
    print(json.dumps({"ratio_to_release": ratios}))


def _start(folder: Path) -> subprocess.Popen[str]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runner = subprocess.Popen([sys.executable, "-c", RUNNER], cwd=folder, text=True, **pipes)
    require(runner.stdout.readline() == "ready\n", f"the code in {folder} did not start")
    return runner
