"""Checks many cases again at once, sorts them by what is then known, and decides a whole group."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from recovery import clock, ledger, queries
from recovery.authority.access import Access
from recovery.errors import Invalid, Refusal
from recovery.ledger.notes import required_note
from recovery.ledger.snapshots import facts_of
from recovery.models import Operation
from recovery.rules.facts import Facts
from recovery.rules.outcomes import Outcome
from recovery.rules.review_options import Decision, objection
from recovery.rules.states import AttemptKind, State
from review.cases import decisions
from review.models import Recheck

MOST_CASES = 1000


class Group(NamedTuple):
    code: str
    title: str
    meaning: str
    decisions: tuple[tuple[Decision, str], ...] = ()
    note: str = ""  # offered to the reviewer


FOUND = Group(
    "found",
    "Found",
    "The service gave a matching receipt.",
    ((Decision.CONFIRM, "Confirm all"),),
    "Checked again: the receipt matches.",
)
ABSENT = Group(
    "absent",
    "Proven absent",
    "A lookup proved that nothing was created, so a new request makes no duplicate.",
    ((Decision.RESUBMIT, "Submit all as new requests"), (Decision.NOT_CREATED, "Close all as not created")),
    "Checked again: a lookup proved it absent.",
)
NEVER_SENT = Group(
    "never-sent",
    "Never sent",
    "Nothing reached the service. Read why each was stopped.",
    ((Decision.RESUBMIT, "Submit all as new requests"), (Decision.CANCEL, "Cancel all")),
)
UNKNOWN = Group("unknown", "Still unknown", "Nothing is proven. Check again later, or ask the service's staff.")
CONFLICTING = Group(
    "conflicting", "Conflicting", "The evidence disagrees, or there is news to deal with. Open each case."
)
SETTLED = Group("settled", "Settled", "These have left the queue.")
GROUPS = (FOUND, ABSENT, NEVER_SENT, UNKNOWN, CONFLICTING, SETTLED)


@dataclass(frozen=True)
class Progress:
    total: int
    waiting: int
    unchecked: dict[str, int]  # why no lookup was answered, and for how many cases
    groups: list[tuple[Group, list[Operation]]]

    @property
    def done(self) -> int:
        return self.total - self.waiting

    @property
    def checked(self) -> int:
        return self.done - sum(self.unchecked.values())


@transaction.atomic
def start(*, access: Access, cases: QuerySet[Operation]) -> Recheck:
    """Takes the oldest where there are too many. Workers do the lookups."""
    chosen = list(cases.select_related("unit")[:MOST_CASES])
    if not chosen:
        raise Invalid({"cases": "Select at least one open case to check."})
    recheck = Recheck.objects.create(organization=access.organization, reviewer=access.user, created_at=clock.now())
    in_doubt = [case for case in chosen if case.may_have_landed and not case.receipt_arrived]
    ledger.request_lookups(access=access, operations=in_doubt, note="Checked again with other cases.")
    recheck.operations.add(*chosen)
    return recheck


def progress(access: Access, recheck: Recheck, among: Iterable[uuid.UUID] | None = None) -> Progress:
    cases = queries.reviewable(access).filter(rechecks=recheck).select_related("contract", "payload")
    cases = queries.with_links(cases if among is None else cases.filter(pk__in=list(among)))
    switches = {one.provider_id: one for one in access.organization.switches.all()}
    groups, unchecked, total, waiting = defaultdict(list), Counter[str](), 0, 0
    for case in cases.prefetch_related("attempts").order_by("created_at"):
        facts = facts_of(case, case.attempts.all(), switches[case.provider_id])
        total += 1
        if facts.lookup_requested or facts.running:
            waiting += 1
            continue
        groups[_group_of(case, facts)].append(case)
        if why := _why_unchecked(facts, recheck.created_at):
            unchecked[why] += 1
    return Progress(total, waiting, dict(unchecked), [(group, groups[group]) for group in GROUPS])


def _why_unchecked(facts: Facts, since: datetime) -> str:
    if not (facts.held and facts.may_have_landed) or facts.receipt_arrived:
        return ""  # there is nothing to ask
    lookups = [one for one in facts.attempts if one.kind == AttemptKind.LOOKUP and one.over_at >= since]
    if any(one.outcome not in (Outcome.UNKNOWN, Outcome.NOT_APPLIED) for one in lookups):
        return ""
    why = lookups[-1].reason if lookups else objection(Decision.LOOKUP, facts, since)
    return "The lookup failed. " * bool(lookups) + why.sentence if why else "No lookup was made."


def is_found(case: Operation) -> bool:
    """It only waits for its one receipt to be confirmed."""
    is_open = case.state == State.NEEDS_REVIEW or (case.number_wrong and not case.is_reported_otherwise)
    return is_open and case.receipt_arrived and len(case.receipt_ids) <= 1 and not case.conflict_arrived


def _group_of(case: Operation, facts: Facts) -> Group:
    if not facts.held:
        return SETTLED
    if is_found(case) and not facts.receipt_is_anothers:
        return FOUND
    if facts.conflict_arrived or facts.receipt_arrived or facts.state != State.NEEDS_REVIEW:
        return CONFLICTING
    if not facts.may_have_landed:
        return NEVER_SENT
    return ABSENT if facts.absence_proven else UNKNOWN


def decide_all(
    *, access: Access, recheck: Recheck, decision: Decision, seen: Mapping[uuid.UUID, int], note: str
) -> tuple[int, list[tuple[Operation, str]]]:
    """Decides each case by itself, at the revision that was seen. Returns how many, and why the rest were not."""
    note, decided, refused = required_note(note), 0, []
    groups = progress(access, recheck, seen).groups
    sorted_out = {case.pk for _, cases in groups for case in cases}
    for case in queries.reviewable(access).filter(rechecks=recheck, pk__in=seen.keys() - sorted_out):
        refused.append((case, "It is being looked up again."))
    for group, cases in groups:
        for case in (case for case in cases if case.pk in seen):
            if decision not in dict(group.decisions):
                refused.append((case, f"It is now “{group.title}”."))
                continue
            try:
                decisions.decide(access=access, operation=case, revision=seen[case.pk], decision=decision, note=note)
                decided += 1
            except Refusal as refusal:
                refused.append((case, str(refusal)))
    return decided, refused
