"""Registers providers and their contract versions."""

from collections.abc import Sequence

from django.db import transaction

from recovery.authority.models import Organization
from recovery.ledger import locks
from recovery.models import Contract, Provider, Route, Switches
from recovery.rules.contract import Terms


@transaction.atomic
def register(
    *, terms: Terms, organization: Organization, categories: Sequence[str] = (), default: bool = False
) -> tuple[Contract, bool]:
    """Returns the contract and whether it is new. An organization's first provider becomes its default."""
    provider = locks.lock_provider(Provider.objects.get_or_create(name=terms.name)[0].pk)
    contract = provider.contract
    is_new = contract is None or contract.terms != terms
    if contract is None or is_new:
        contract = provider.contract = Contract.objects.create(
            provider=provider,
            version=contract.version + 1 if contract else 1,
            document=terms.model_dump(by_alias=True),  # defaults too, so that a later default changes nothing
        )
        provider.save(update_fields=["contract"])
    Switches.objects.get_or_create(provider=provider, organization=organization)
    is_first = not categories and not organization.routes.filter(category="").exists()
    for category in [*categories, *([""] if default or is_first else [])]:
        Route.objects.update_or_create(organization=organization, category=category, defaults={"provider": provider})
    return contract, is_new
