"""The exact moments at which a call becomes due, or stops being allowed."""

import pytest

from recovery.rules import repairs
from recovery.rules.decide import Claim, Hold, StopWrites, Wait, decide
from recovery.rules.decisions import Decision, objection
from recovery.rules.facts import SwitchFacts
from recovery.rules.reasons import Reason
from recovery.rules.states import AttemptKind
from tests.rules.examples import (
    BOUNDED_LOOKUP,
    DAY,
    KEYS_ALONE,
    LEASE,
    NOTHING,
    PLAIN_LOOKUP,
    WINDOW,
    at,
    case,
    lookup,
    ready,
    replay,
    send,
    terms,
    unknown,
)

GUARDS = ["decide", "decisions", "facts", "schedule", "repairs", "contract"]
LOOK_UP, WEEK = Claim(AttemptKind.LOOKUP), 7 * DAY


def with_token(*attempts, **more):
    return unknown(*attempts, token_at=at(1), under=terms(NOTHING), **more)


TABLE = {
    "a token is followed after 3 s": (with_token(), 1, Wait(at(4))),
    "and then it is due": (with_token(), 4, LOOK_UP),
    "after a quarter of its age": (with_token(lookup(100)), 101, Wait(at(126))),
    "at least hourly": (with_token(lookup(DAY)), DAY + 1, Wait(at(DAY + 3601))),
    "not before Retry-After": (with_token(lookup(4, retry_at=at(90))), 5, Wait(at(90))),
    "no wait outlasts its window": (with_token(lookup(WEEK - 2)), WEEK - 1, Wait(at(WEEK + 1))),
    "its window ends": (with_token(), WEEK + 1, Hold(Reason.TOKEN_EXPIRED)),
    "with lookups off": (with_token(switches=SwitchFacts(lookups=False)), 4, Hold(Reason.LOOKUPS_OFF)),
    "a lookup honours Retry-After": (unknown(lookup(6), replay(7, retry_at=at(200))), 9, Wait(at(200))),
    "but not past the window": (unknown(lookup(6), replay(7, retry_at=at(DAY))), 9, Wait(at(WINDOW))),
    "a replay with no lookup lets the write finish": (unknown(under=terms(KEYS_ALONE)), 1, Wait(at(6))),
    "a busy replay backs off": (unknown(lookup(6), replay(7, "not_applied")), 8, Wait(at(10))),
    "the only lookup waits for the bound": (unknown(under=terms(BOUNDED_LOOKUP, lookups=1)), 6, Wait(at(150))),
    "with no bound it need not": (unknown(under=terms(PLAIN_LOOKUP, lookups=1)), 6, LOOK_UP),
    "more lookups are spread": (unknown(lookup(6), under=terms(PLAIN_LOOKUP, lookups=3)), 7, Wait(at(81))),
    "jitter delays the first": (unknown(jitter=0.5), 1, Wait(at(8.5))),
    "and the last": (unknown(lookup(6), replay(7), jitter=0.5), 9, Wait(at(172.5))),
    "the original came to light": (ready(original_exists=True), 0, Hold(Reason.ORIGINAL_EXISTS)),
    "a stopped step stays stopped": (ready(failed_check=Reason.NOT_OFFERED), 0, Hold(Reason.NOT_OFFERED)),
    "our fault is not repeated": (ready(send(0, "not_applied", reason=Reason.FAULT)), 9, Hold(Reason.FAULT)),
    "nor is it replayed": (unknown(replay(5, reason=Reason.FAULT), lookup(9)), 10, StopWrites(Reason.FAULT)),
    "a lookup's fault stops no write": (unknown(lookup(6, reason=Reason.FAULT)), 7, Claim(AttemptKind.REPLAY)),
    "a check that fails last is the reason": (unknown(permitted=False), WINDOW, Hold(Reason.PERMISSION_REVOKED)),
}


@pytest.mark.parametrize(("known", "seconds", "step"), TABLE.values(), ids=TABLE)
def test_the_next_step(known, seconds, step):
    assert decide(known, at(seconds)) == step


def test_a_reviewer_may_decide_from_the_end_of_the_lease_and_may_follow_a_token():
    assert objection(Decision.NOT_CREATED, case(send()), at(LEASE)) is None
    assert objection(Decision.LOOKUP, case(send(), token_at=at(1), under=terms(NOTHING)), at(20)) is None


@pytest.mark.parametrize("evidence", ["receipt_arrived", "conflict_arrived"])
def test_evidence_alone_means_that_it_may_have_landed_and_voids_a_proof(evidence):
    assert case(**{evidence: True}).may_have_landed
    assert not case(send(), lookup(80), under=terms(BOUNDED_LOOKUP), **{evidence: True}).absence_proven


@pytest.mark.parametrize(("offers", "seconds"), [({}, 0), ({"listed_after": 9}, 9), (BOUNDED_LOOKUP, 60)])
def test_the_audit_waits_for_the_longest_documented_delay(offers, seconds):
    assert terms(offers).listing_delay.total_seconds() == seconds


def test_a_repair_is_read_ever_less_often_and_only_a_known_status_ends_it():
    assert [repairs.next_read(at(0), at(age)) for age in (0, DAY, WEEK)] == [at(3600), at(2 * DAY), at(9 * DAY)]
    assert [repairs.is_closed(status) for status in (" Fixed ", "open", "")] == [True, False, False]
