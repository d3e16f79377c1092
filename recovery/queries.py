"""Reads of the ledger. Whatever a person sees is scoped here, to their organization and their grants."""

import re
import uuid
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from recovery import clock
from recovery.authority.access import Access, covered_by
from recovery.authority.models import Organization, Role, Scope
from recovery.models import Operation, Provider, Route, Switches, UnmatchedReceipt
from recovery.prepared import Id, Slot, one_of
from recovery.rules.states import Action, State

MOST_FOUND = 200


def operations(access: Access) -> QuerySet[Operation]:
    """Staff see their units' operations and their own. Reviewers see those that their grants cover."""
    access.require_member(Scope.READ)
    everything = Operation.objects.filter(organization=access.organization).order_by("-created_at", "-pk")
    staff, reviewing = access.grants_as(Role.STAFF), access.grants_as(Role.REVIEWER)
    if any(grant.all_units for grant in staff) or any(grant.covers_everything for grant in reviewing):
        return everything
    seen = covered_by(reviewing)
    if staff:
        seen |= Q(unit__code__in=[unit for grant in staff for unit in grant.units]) | Q(author=access.user)
    return everything.filter(seen)


def reviewable(access: Access) -> QuerySet[Operation]:
    access.require(Role.REVIEWER, Scope.REVIEW)
    covered = covered_by(access.grants_as(Role.REVIEWER))
    return Operation.objects.filter(covered, organization=access.organization).order_by("-created_at", "-pk")


def cases(access: Access) -> QuerySet[Operation]:
    """The queue is this query and no table, so no missing row can hide work."""
    return reviewable(access).exclude(held_reason="")


def unmatched_receipts(access: Access) -> QuerySet[UnmatchedReceipt]:
    access.require(Role.REVIEWER, Scope.REVIEW)
    return unmatched_receipts_of(access.organization)


def unmatched_receipts_of(organization: Organization) -> QuerySet[UnmatchedReceipt]:
    ours = Q(organization=organization) | Q(organization=None, provider__in=organization.providers.all())
    return UnmatchedReceipt.objects.filter(ours, acknowledged_at=None)


def unresolved(operations: QuerySet[Operation]) -> QuerySet[Operation]:
    return operations.filter(Q(settled_at=None) | ~Q(held_reason=""))


def as_reference(text: str) -> str:
    """One of our references as it is stored, however it was spaced or spelt on the phone."""
    characters = re.sub(r"[\W_]", "", text).upper()
    return f"{characters[:3]}-{characters[3:6]}-{characters[6:]}"


def named_by(organization: Organization, text: str) -> list[uuid.UUID]:
    """The operations with this reference, id, request number or asset. One query each, so that each uses its index."""
    ours, spellings = Operation.objects.filter(organization=organization), {text, text.upper()}
    numbered = ours.filter(provider__in=organization.providers.all(), action=Action.CREATE).exclude(request_id="")
    searches = [
        ours.filter(reference=as_reference(text)),
        numbered.filter(request_id__in=spellings),
        ours.filter(asset__in=spellings),
    ]
    with suppress(ValueError):
        searches.append(ours.filter(pk=uuid.UUID(text)))
    return [pk for search in searches for pk in search.values_list("pk", flat=True)[:MOST_FOUND]] if text else []


def route_for(organization: Organization, category: str) -> Any:
    return next(iter(route(organization.pk, category)), None)


def route(organization_id: Id, category: str | Slot) -> QuerySet[Route]:
    """The category's own route, or else the organization's default. `sending` is its provider's switch."""
    sending = Switches.objects.filter(organization=organization_id, provider=OuterRef("provider"), sending=True)
    routes = Route.objects.filter(Q(category=category) | Q(category=""), organization=organization_id)
    return routes.select_related("provider__contract").annotate(sending=Exists(sending)).order_by("-category")[:1]


def due(provider: Provider, switches: Iterable[Switches], now: datetime) -> Q:
    return due_unless(not_sending(provider, switches, now), now)


def not_sending(provider: Provider, switches: Iterable[Switches], now: datetime) -> list[int]:
    """The organizations whose first sends must wait."""
    return [one.organization_id for one in switches if provider.is_paused(now) or not one.sending]


def due_unless(stopped: list[int] | Slot, now: datetime | Slot) -> Q:
    """Leaves out first sends that the rules would only tell to wait, so that a paused backlog costs nothing."""
    waiting = Q(one_of("organization", stopped), state=State.READY, cancel_requested=False, approval_ends_at__gt=now)
    return Q(next_action_at__lte=now) & ~waiting


def providers_with_due_work() -> list[int]:
    now = clock.now()
    return [
        provider.pk
        for provider in Provider.objects.prefetch_related("switches")
        if provider.operations.filter(due(provider, provider.switches.all(), now)).exists()
    ]


class Stoppage(NamedTuple):
    provider: str
    switched_off: bool  # or else paused by the breaker


def stoppages(organization: Organization) -> list[Stoppage]:
    """The organization's providers that are taking no first sends now."""
    stopped = organization.switches.filter(Q(sending=False) | Q(provider__probe_at__isnull=False))
    return [Stoppage(name, not sending) for name, sending in stopped.values_list("provider__name", "sending")]
