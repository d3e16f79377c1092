"""The demo's organizations, people, catalogue and provider."""

from datetime import timedelta
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from intake.assistant import trainer
from portal.demo import catalogue
from portal.local.folder import PEOPLE
from portal.management import arguments
from recovery import registry
from recovery.authority import tokens
from recovery.authority.models import Grant, Organization, Role, Scope, Token, Unit
from recovery.ledger import fences
from recovery.rules.contract import Terms

UNIT = "front-desk"
EMERGENCY_PHONE = "01632 960000"  # in the range that is reserved for fiction
ORGANIZATIONS = {"demo": "Exampleton Council (fictional)", "elsewhere": "Elsewhere Council (fictional)"}


def prepare(
    *,
    provider_file: Path | None,
    sandbox_url: str | None,
    protocol: str,
    empty: bool,
    credentials: dict[str, dict[str, str]],
) -> None:
    """People and the catalogue are made once, so that a restart revives no revoked grant."""
    fences.notice_move()  # before any request comes, or a restored ledger would hold that one too
    terms = arguments.provider_file(provider_file) if provider_file else _sandbox_terms(str(sandbox_url), protocol)
    with transaction.atomic():
        if not Organization.objects.filter(slug="demo").exists():
            _create(credentials, empty=empty)
        for organization in Organization.objects.filter(slug__in=ORGANIZATIONS):
            registry.register(terms=terms, organization=organization, default=True)


def _sandbox_terms(url: str, protocol: str) -> Terms:
    """Short times, so that a newcomer sees a whole recovery in seconds."""
    keys = {"verified": "The sandbox's own tests", "replay_window": 86400, "absence_proven_after": 2}
    open311 = {
        "updates": True,
        "nothing_created": [
            {"status": 400, "text": "Not valid", "means": "invalid"},
            {"status": 403, "means": "forbidden"},
            {"status": 429, "means": "busy"},
        ],
    }
    is_open311 = protocol == "open311"
    return Terms.model_validate(
        {
            "name": "sandbox-open311" if is_open311 else "sandbox",
            "protocol": protocol,
            "url": f"{url}/open311" if is_open311 else url,
            "write_token_env": "SANDBOX_WRITE_TOKEN",
            "read_token_env": "SANDBOX_READ_TOKEN",
            "webhook_secret_env": "SANDBOX_WEBHOOK_SECRET",
            "contract": {"lookup": True} | (open311 if is_open311 else keys),
            "budget": {"call_timeout": 4, "recovery_window": 40},
        }
    )


def _create(credentials: dict[str, dict[str, str]], *, empty: bool) -> None:
    organizations = {
        slug: Organization.objects.create(slug=slug, name=name, emergency_phone=EMERGENCY_PHONE)
        for slug, name in ORGANIZATIONS.items()
    }
    for organization in organizations.values():
        Unit.objects.create(organization=organization, code=UNIT, name="Front desk")
    Unit.objects.create(organization=organizations["demo"], code="parks", name="Parks")
    if empty:
        trainer.go_without_starters(organizations["demo"])
    else:
        catalogue.load(organizations["demo"])
    catalogue.load(organizations["elsewhere"], streets=2)

    for name, (slug, roles) in PEOPLE.items():
        user = User.objects.create_user(
            name, f"{name}@example.org", credentials[name]["password"], is_superuser=Role.ADMIN in roles
        )
        for role in map(Role, roles):
            Grant.objects.create(
                user=user,
                organization=organizations[slug],
                role=role,
                all_units=role != Role.STAFF,
                units=[UNIT] if role == Role.STAFF else [],
                all_categories=True,
            )
        Token.objects.create(
            user=user,
            organization=organizations[slug],
            name="Demo",
            digest=tokens.digest(credentials[name]["token"]),
            scopes=Scope.values,
            requests_per_minute=20_000,
            expires_at=timezone.now() + timedelta(days=365),
        )
