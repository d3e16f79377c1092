"""For a long run: MACHINE_HISTORIES=30 MACHINE_SEED=7 scripts/test tests/recovery/machine/test_machine.py -rP"""

import os
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support.machine.machine import machine_for
from tests.support.machine.providers import ROWS

pytestmark = pytest.mark.slow

LONG = "MACHINE_HISTORIES" in os.environ
SETTINGS = settings(
    max_examples=int(os.environ.get("MACHINE_HISTORIES", 6)),
    stateful_step_count=40 if LONG else 20,
    phases=[Phase.generate, *[Phase.shrink] * ("MACHINE_SHRINK" in os.environ)],  # shrinking takes minutes
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    report_multiple_bugs=False,
)
ALWAYS_REACHED = {"histories", "receipt", "connection_lost", "lease_expired", "not_found", "unknowable_proposed"}


@pytest.mark.parametrize("row", ROWS)
def test_the_promises_hold_after_every_step(desk, provider, row):
    reached = Counter()
    machine = machine_for(desk, provider, ROWS[row], reached)
    run_state_machine_as_test(seed(int(os.environ.get("MACHINE_SEED", 1)))(machine), settings=SETTINGS)
    print(dict(reached.most_common()))
    replays = {"replayed"} if row in ("key", "bounded lookup", "versioned resource") else {"no_replay_contract"}
    assert reached.keys() >= ALWAYS_REACHED | replays, "The histories have become too tame to prove much."
