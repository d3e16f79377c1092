"""Break the rules and the ledger, one small change at a time, and list the changes that no test notices."""

import argparse
import math
import sys
from pathlib import Path

import pytest

from scripts.proof.mutation.plugin import Mutating

SOURCES = sorted([*Path("recovery/rules").glob("*.py"), *Path("recovery/ledger").glob("*.py")])
TESTS = [
    "tests/rules",
    "tests/mutants",
    "tests/ledger",
    "tests/audit/test_intake_v1.py",
    "tests/authority/test_grants.py",
    "tests/authority/test_revocation.py",
    "tests/authority/test_tokens.py",
    "tests/providers/test_capabilities.py",
    "tests/steps/test_corrections.py",
    "tests/steps/test_email.py",
    "tests/steps/test_lost_replies.py",
    "tests/steps/test_photos.py",
    "tests/steps/test_restores.py",
    "tests/steps/test_withdrawals.py",
    "tests/restore/test_fence.py",
    "tests/restore/test_retention.py",
    "--ignore=tests/ledger/test_transport.py",  # it waits out real time-outs
    "--ignore=tests/ledger/test_any_order.py",  # these run long histories
    "--deselect=tests/ledger/test_outages.py::test_a_two_hour_outage",
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/mutate", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=SOURCES, help="default: the rules and the ledger")
    parser.add_argument("--seconds", type=float, default=math.inf, help="of tests for a mutant; default: no limit")
    parser.add_argument("--tests", nargs="+", default=TESTS, metavar="PATH", help="in place of the usual ones")
    options = parser.parse_args()
    if strangers := [str(path) for path in options.files if path not in SOURCES]:
        parser.error(f"not a file of recovery/rules or recovery/ledger: {', '.join(strangers)}")
    run = Mutating(SOURCES, options.files, options.seconds)
    if status := pytest.main(["-qq", "--tb=line", "--assert=plain", "--disable-warnings", *options.tests], [run]):
        return status
    survivors = run.survivors(run.mutants)
    for mutant in survivors:
        tried = len(run.verdicts[mutant.key]["passed"])
        print(f"{mutant.path}:{mutant.lines[0]} {mutant.function} survives {tried} tests\n{mutant.change}")
    print(f"{len(run.mutants) - len(survivors)} of {len(run.mutants)} mutants were killed.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
