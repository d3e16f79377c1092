"""Providers in admin. It is here because it joins the ledger's providers to the catalogue."""

from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from intake import syncing
from recovery.authority.models import Organization
from recovery.authority.scoping import ReadOnlyAdmin, managed_organizations
from recovery.errors import Refusal
from recovery.models import Provider


@admin.register(Provider)
class ProviderAdmin(ReadOnlyAdmin):
    """Its terms come from its file, by `streetdesk provider add`."""

    organization_field = "organizations"
    list_display = fields = ("name", "protocol", "address", "contract")
    list_select_related = ["contract"]

    def protocol(self, provider: Provider) -> str:
        return provider.terms.protocol

    def address(self, provider: Provider) -> str:
        return provider.terms.url

    def get_queryset(self, request: HttpRequest) -> QuerySet[Provider]:
        return super().get_queryset(request).distinct()

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        """One for each organization, since several can share a provider and each has its own categories."""
        return {
            (name := f"sync-{organization.slug}"): (
                partial(_sync, organization),
                name,
                f"Load their services as categories of {organization}".replace("%", "%%"),
            )
            for organization in managed_organizations(request).filter(switches__isnull=False).distinct()
        }


def _sync(organization: Organization, _: ProviderAdmin, request: HttpRequest, chosen: QuerySet[Provider]) -> None:
    for provider in chosen:
        if not organization.switches.filter(provider=provider).exists():
            messages.error(request, f"{provider} is not registered for {organization}.")
            continue
        try:
            synced = syncing.sync(organization=organization, provider=provider)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            continue
        messages.success(request, f"{provider}: {synced}")
        for warning in [*synced.warnings, *(f"Skipped {why}" for why in synced.skipped)]:
            messages.warning(request, warning)
