"""The promises hold whatever the contract, the budget and the replies."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from recovery.rules.decide import Claim, Hold, StopWrites, decide
from recovery.rules.facts import AttemptFacts
from recovery.rules.outcomes import Outcome
from tests.support.facts import START, terms, unknown

REPLIES = {
    "lookup": [Outcome.EMPTY, Outcome.UNKNOWN],
    "replay": [Outcome.UNKNOWN, Outcome.NOT_APPLIED, Outcome.REFUSED],
}


def any_start(dice):
    contract = {
        "verified": dice.choice(["Manual", "Manual", ""]),
        "lookup": dice.random() < 0.8,
        "replay_window": dice.choice([None, 1, 40, 200, 3600]),
        "absence_proven_after": dice.choice([None, 0, 60, 1000]),
    }
    budget = {"replays": dice.randrange(4), "lookups": dice.randrange(5), "recovery_window": dice.choice([5, 60, 300])}
    return unknown(under=terms(contract, **budget), jitter=dice.random())


def assert_safe_to_replay(facts, now):
    offers, writes = facts.terms.offers, [one for one in facts.attempts if one.may_have_landed]
    skew = timedelta(seconds=offers.clock_skew)
    remembered = offers.replay_window and now + facts.terms.lease < START + timedelta(0, offers.replay_window) - skew
    absent = offers.absence_proven_after is not None and any(
        one.outcome == Outcome.EMPTY
        and one.claimed_at > writes[-1].lease_ends_at + timedelta(0, offers.absence_proven_after) + skew
        for one in facts.attempts
    )
    assert offers.verified
    assert facts.permitted
    assert remembered or absent


@pytest.mark.parametrize("seed", range(5))
def test_recovery_ends_within_its_budget_and_replays_only_when_that_is_safe(seed):
    dice, replays = random.Random(seed), 0
    for _ in range(400):
        facts, now = any_start(dice), START + timedelta(seconds=1)
        for _ in range(100):
            facts = replace(facts, permitted=facts.permitted and dice.random() > 0.02)
            step = decide(facts, now)
            if isinstance(step, Hold):
                break
            if isinstance(step, StopWrites):
                facts = replace(facts, failed_check=step.reason)
            elif isinstance(step, Claim):
                assert now < facts.recovery_ends_at
                if step.kind == "replay":
                    assert_safe_to_replay(facts, now)
                    replays += 1
                ended = now + timedelta(seconds=dice.uniform(0, 13))
                made = AttemptFacts(
                    step.kind, now, now + facts.terms.lease, dice.choice(REPLIES[step.kind]), None, ended
                )
                facts, now = replace(facts, attempts=(*facts.attempts, made)), ended
            else:
                assert step.until > now
                now = step.until + timedelta(seconds=dice.choice([0, 0, 0.5, 40]))  # workers can be late
        assert isinstance(step, Hold)
        spent = [one.kind for one in facts.attempts if one.outcome != Outcome.NOT_APPLIED]
        assert spent.count("replay") <= facts.terms.budget.replays
        assert spent.count("lookup") <= facts.terms.budget.lookups
    assert replays > 20
