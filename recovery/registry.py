"""Registers providers and their contract versions."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from recovery.authority.models import Organization
from recovery.ledger.switches import disprove_replay
from recovery.ledger.unit_of_work import lock_provider, locked
from recovery.models import Contract, Provider, Route, SwitchChange, Switches
from recovery.rules.contract import Terms


@transaction.atomic
def register(
    *, terms: Terms, organization: Organization, categories: Sequence[str] = (), default: bool = False
) -> tuple[Contract, bool]:
    """Returns the contract and whether it is new. An organization's first provider becomes its default."""
    provider = lock_provider(Provider.objects.get_or_create(name=terms.name)[0].pk)
    contract = provider.contract
    is_new = contract is None or contract.terms != terms
    if contract is None or is_new:
        contract = provider.contract = Contract.objects.create(
            provider=provider,
            version=contract.version + 1 if contract else 1,
            document=terms.model_dump(by_alias=True),  # defaults too, so that a later default changes nothing
        )
        provider.save(update_fields=["contract"])
    if not provider.switches.filter(organization=organization).exists():
        _join(provider, organization)
    is_first = not categories and not organization.routes.filter(category="").exists()
    for category in [*categories, *([""] if default or is_first else [])]:
        Route.objects.update_or_create(organization=organization, category=category, defaults={"provider": provider})
    return contract, is_new


def disprove(*, terms: Terms, proof: str) -> list[str]:
    """Switches replay off wherever this file is registered, by its name or its address. Returns those names."""
    providers = list(Provider.objects.filter(Q(name=terms.name) | Q(contract__document__url=terms.url)))
    for provider in providers:
        with locked(provider.pk) as batch:
            disprove_replay(batch, proof)
    return [provider.name for provider in providers]


def _join(provider: Provider, organization: Organization) -> None:
    """An organization that joins later must not rely on a promise that the provider is known to break."""
    disproof = SwitchChange.objects.filter(switches__provider=provider, name="replay", on=False, actor=None).first()
    switches = Switches.objects.create(provider=provider, organization=organization, replay=disproof is None)
    if disproof:  # not its words, which can name another organization's request
        reason = "The replay contract was disproved before this organization joined."
        switches.changes.create(name="replay", on=False, reason=reason, created_at=disproof.created_at)
