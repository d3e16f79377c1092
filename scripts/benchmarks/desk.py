"""A council to measure: one clerk, one reviewer, and a category for each provider."""

import itertools
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from intake.drafts import submission
from intake.drafts.validation import Report
from intake.models import Asset, Category
from recovery import registry
from recovery.authority import tokens
from recovery.authority.access import Access
from recovery.authority.models import Grant, Organization, Role, Scope, Unit
from recovery.models import Operation
from recovery.rules.contract import Terms
from scripts.benchmarks.posting import CATEGORY, report_of


class Desk:
    def __init__(self) -> None:
        self.organization = organization = Organization.objects.create(slug="example", name="Example Council")
        Unit.objects.create(organization=organization, code="front-desk", name="Front desk")
        self.staff, self.reviewer = (User.objects.create_user(role) for role in (Role.STAFF, Role.REVIEWER))
        for user in (self.staff, self.reviewer):
            everything = {"all_units": True, "all_categories": True}
            Grant.objects.create(user=user, organization=organization, role=user.username, **everything)
        self.token = tokens.issue(
            user=self.staff,
            organization=organization,
            name="Benchmark",
            scopes=[Scope.SUBMIT],
            requests_per_minute=1_000_000,
            expires_at=timezone.now() + timedelta(days=1),
        )
        self._numbers = itertools.count()

    def use_provider(self, url: str, *, senders: int = 8, category: str = CATEGORY) -> int:
        Category.objects.get_or_create(organization=self.organization, code=category, name=category.capitalize())
        terms = {"name": category, "protocol": "intake-v1", "url": url, "write_token_env": "SANDBOX_WRITE_TOKEN"}
        contract, _ = registry.register(
            terms=Terms.model_validate(terms | {"budget": {"max_in_flight": senders}}),
            organization=self.organization,
            categories=[category],
        )
        return contract.provider_id

    def new_assets(self, count: int) -> list[str]:
        references = [f"LP-{number}" for number in itertools.islice(self._numbers, count)]
        lamp = {"organization": self.organization, "description": "Lamp", "street": "Mill Road"}
        Asset.objects.bulk_create((Asset(reference=reference, **lamp) for reference in references), batch_size=5000)
        return references

    def submit(self, asset: str, category: str = CATEGORY) -> Operation:
        """As in a request, the clerk's grants are read afresh and the report is validated."""
        access, report = Access.of(self.staff, self.organization), Report(**report_of(asset, category))
        return submission.submit_with_key(access=access, key=asset, report=report)


@cache
def the_desk() -> Desk:
    return Desk()


def signed_in(user: User) -> Client:
    client = Client(headers={"host": settings.PUBLIC_URL.removeprefix("http://")})
    client.force_login(user)
    return client
