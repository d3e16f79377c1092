"""Claiming, assigning, snoozing and noting a case, and reading its raw evidence. None of these decides it."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet

from recovery import clock, ledger
from recovery.authority.access import Access, current_grants
from recovery.authority.models import Grant, Organization, Role, Scope
from recovery.errors import NotAllowedNow
from recovery.ledger.notes import required_note
from recovery.models import Evidence, Operation, RawEvidence
from review.models import EvidenceView, Note


def reviewing_grants(organization: Organization) -> QuerySet[Grant]:
    return current_grants().filter(organization=organization, role=Role.REVIEWER).select_related("user")


def reviewers_of(operation: Operation) -> list[User]:
    grants = reviewing_grants(operation.organization).order_by("user__username")
    unit, category = operation.unit.code, operation.category
    return list(dict.fromkeys(grant.user for grant in grants if grant.covers(unit=unit, category=category)))


def deciders_of(operation: Operation) -> list[User]:
    return [user for user in reviewers_of(operation) if user.pk not in operation.cannot_decide]


def add_note(*, access: Access, operation: Operation, text: str) -> None:
    Note.objects.create(operation=operation, author=access.user, text=required_note(text), created_at=clock.now())


@transaction.atomic
def assign(*, access: Access, operation: Operation, owner: User | None, seen: int | None = None) -> None:
    """With no owner, it goes back to the duty role."""
    if owner and owner not in deciders_of(operation):
        raise NotAllowedNow("That person cannot decide this case, so cannot own it.")
    ledger.assign(access=access, operation=operation, owner=owner, seen=seen)
    text = "Claimed the case." if owner == access.user else f"Assigned to {owner or access.organization.duty_role}."
    add_note(access=access, operation=operation, text=text)


@transaction.atomic
def snooze(*, access: Access, operation: Operation, hours: int) -> None:
    ledger.snooze(access=access, operation=operation, period=timedelta(hours=hours))
    is_cut_short = Operation.objects.filter(pk=operation.pk, snoozed_until=F("review_due_at")).exists()
    text = "Snoozed until the deadline." if is_cut_short else f"Snoozed for {hours} h."
    if hours and operation.review_due_at and operation.review_due_at <= clock.now():
        text = "Not snoozed, as the deadline has passed."
    add_note(access=access, operation=operation, text=text if hours else "Ended the snooze.")


def may_read_raw(access: Access, operation: Operation) -> bool:
    return access.grant_for(Role.EVIDENCE, unit=operation.unit.code, category=operation.category) is not None


def read_raw(*, access: Access, evidence: Evidence) -> RawEvidence | None:
    """The reading is logged before anything is shown. None where nothing was kept, or it has been erased."""
    operation = evidence.operation
    access.require_grant(Role.EVIDENCE, Scope.REVIEW, unit=operation.unit.code, category=operation.category)
    EvidenceView.objects.create(evidence=evidence, reader=access.user, created_at=clock.now())
    return RawEvidence.objects.filter(evidence=evidence).first()
