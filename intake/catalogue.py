"""Finds categories and assets, within one organization."""

from django.db.models import Q, QuerySet

from intake.models import Asset, Category
from recovery.authority.access import Access
from recovery.authority.models import Organization, Role
from recovery.rules.payload import clean_text

MOST_WORDS = 8


def categories(organization: Organization) -> QuerySet[Category]:
    return organization.categories.filter(is_active=True)


def submittable_categories(access: Access) -> list[Category]:
    grants, offered = access.grants_as(Role.STAFF), categories(access.organization)
    if access.token and access.token.categories:
        offered = offered.filter(code__in=access.token.categories)
    return [one for one in offered if any(grant.covers_category(one.code) for grant in grants)]


def assets(organization: Organization) -> QuerySet[Asset]:
    return organization.assets.filter(is_active=True)


def find_asset(organization: Organization, reference: str) -> Asset | None:
    """In any letter case, unless that would be a guess between two."""
    found = list(assets(organization).filter(reference__iexact=reference).order_by())
    return found[0] if len(found) == 1 else next((asset for asset in found if asset.reference == reference), None)


def search_assets(organization: Organization, text: str) -> QuerySet[Asset]:
    """Every word must be in the reference, the description or the street. An exact reference comes first."""
    text = clean_text(text)
    found = assets(organization)
    for word in text.replace(",", " ").split()[:MOST_WORDS]:
        found = found.filter(Q(reference__icontains=word) | Q(description__icontains=word) | Q(street__icontains=word))
    return found.alias(inexact=~Q(reference__iexact=text)).order_by("inexact", "reference")
