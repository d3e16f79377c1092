"""What an admin reads before lifting the fence, and the lifting."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string

from recovery import clock, queries
from recovery.authority.access import current_grants
from recovery.authority.models import Organization
from recovery.errors import NotAllowedNow, Stale
from recovery.ledger import fence_status, wakeups
from recovery.ledger.fences import lock_fence
from recovery.ledger.notes import required_note
from recovery.models import Operation, Provider, Switches
from recovery.models.fence import Fence
from recovery.restore.models import Comparison
from recovery.rules import payload
from recovery.rules.states import AttemptKind, State


@dataclass(frozen=True)
class Account:
    """One organization's business with one provider."""

    switches: Switches
    comparison: Comparison | None
    forgotten: list[str]  # the request ids of the provider's records that have no operation
    received: list[str]  # the references of held operations that the provider has
    doubtful: list[str]  # and of those with no receipt
    waiting: int

    @property
    def unread(self) -> bool:
        return self.comparison is None or self.comparison.result == Comparison.Result.FAILED


@dataclass(frozen=True)
class Reconciliation:
    fences: list[Fence]  # those that are up, newest first
    accounts: list[Account]
    grants: int
    tokens: int

    @property
    def unread(self) -> bool:
        return any(account.unread for account in self.accounts)

    @property
    def fingerprint(self) -> str:
        """Changes with whatever an admin must not lift the fence without having seen."""
        news = [(account.switches.pk, account.unread, account.forgotten) for account in self.accounts]
        return payload.digest(repr(([fence.pk for fence in self.fences], news)).encode())

    @property
    def checks(self) -> list[str]:
        """What no provider's records can show."""
        return [
            "Make sure that no other copy of this ledger is running.",
            f"Revoke again whatever was revoked since the backup. {self.grants:,} grant(s) and {self.tokens:,} "
            "token(s) are in force now, and passwords and switches are as they were then.",
            "Repeat any erasure of a caller that was made since the backup.",
            "Tell staff that requests made since the backup are missing here, and must not be reported again.",
            "Stop programs from repeating a request that they made since the backup. Unless its record is listed "
            "here, it would be sent again.",
        ]

    def text(self) -> str:
        return render_to_string("restore/reconciliation.txt", {"reconciliation": self}).strip()


def raised() -> QuerySet[Fence]:
    return Fence.objects.filter(lifted_at=None)


def current(organizations: QuerySet[Organization] | None = None) -> Reconciliation:
    organizations = Organization.objects.all() if organizations is None else organizations
    fences = list(raised())
    pairs = Switches.objects.filter(organization__in=organizations).select_related("organization", "provider")
    tokens = organizations.filter(tokens__is_active=True, tokens__expires_at__gt=clock.now())
    return Reconciliation(
        fences=fences,
        accounts=[_account(pair, fences[0]) for pair in pairs.order_by("organization", "provider")] if fences else [],
        grants=current_grants().filter(organization__in=organizations).count(),
        tokens=tokens.count(),
    )


@transaction.atomic
def lift(*, seen: str, actor: User | None, note: str, anyway: bool = False) -> None:
    """`seen` is the fingerprint of what the admin read. Held operations stay held: only reviewers settle them."""
    lock_fence()
    now = current()
    if not now.fences:
        raise NotAllowedNow("The fence was lifted already.")
    if seen != now.fingerprint or fence_status.read().moved:
        raise Stale("The reconciliation has changed since you read it. Read it again.")
    if now.unread and not anyway:
        raise NotAllowedNow("A provider's records have not been read. Wait for that, or choose to lift it anyway.")
    note = required_note(note) if note or now.unread else ""
    raised().update(lifted_at=clock.now(), lifted_by=actor, lift_note=note, lifted_on=now.text())
    for provider in Provider.objects.all():
        wakeups.wake_on_commit(provider.pk)


def _account(switches: Switches, fence: Fence) -> Account:
    ours = {"organization": switches.organization, "provider": switches.provider}
    operations = Operation.objects.filter(**ours).order_by("created_at")
    held = operations.filter(state=State.NEEDS_REVIEW, attempts__kind=AttemptKind.FORGOTTEN).distinct()
    unmatched = queries.unmatched_receipts_of(switches.organization).filter(provider=switches.provider)
    return Account(
        switches=switches,
        comparison=fence.comparisons.filter(**ours).first(),
        forgotten=[str(record) for record in unmatched.defer("body").order_by("pk")],
        received=list(held.filter(receipt_arrived=True).values_list("reference", flat=True)),
        doubtful=list(held.filter(receipt_arrived=False).values_list("reference", flat=True)),
        waiting=operations.filter(state=State.READY).count(),
    )
