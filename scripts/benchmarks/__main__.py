import argparse
import importlib
import os

from portal import gunicorn
from scripts.benchmarks import release
from scripts.benchmarks.rig import running

# Each benchmark's purpose, its usual size, and what the size counts.
BENCHMARKS = {
    "throughput": ("from submit to stored receipt, beside DBOS", 1500, "operations in each run"),
    "release": ("the same, beside release 0.1.0", 1500, "operations in each run"),
    "tuning": ("DBOS's throughput under several settings", 600, "operations in each run"),
    "latency": ("from submit to stored receipt when idle, beside DBOS", 150, "operations for each"),
    "pages": ("pages, claim and sweep at two sizes of ledger", 1_000_000, "operations in the larger"),
    "memory": ("a worker's memory over many operations", 100_000, "operations"),
    "neighbour": ("one provider's latency while another is slow", 150, "operations for each condition"),
    "watching": ("what open status pages cost", 200, "pages"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description="docs/speed.md has the method.")
    commands = parser.add_subparsers(dest="name", required=True)
    for name, (purpose, size, unit) in BENCHMARKS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.add_argument("--size", type=_size, default=size, metavar="N", help=f"{unit}; default: {size}")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start", flush=True)
    if options.name == "release":
        release.run(options.size)
        return
    with running() as rig:  # Django is set up only now, so the benchmark cannot be imported sooner
        benchmark = importlib.import_module(f"scripts.benchmarks.{options.name}")
        gunicorn.post_worker_init(None)  # this process stands for the web server's
        benchmark.run(rig, options.size)


def _size(text: str) -> int:
    if not text.isdecimal() or int(text) < 10:
        raise argparse.ArgumentTypeError("must be a whole number, 10 or more")
    return int(text)


if __name__ == "__main__":
    main()
