"""Arguments that several commands take."""

from pathlib import Path

from django.core.management import CommandError

from recovery.authority.models import Organization
from recovery.rules import contract


def organization(slug: str, *, returncode: int = 1) -> Organization:
    try:
        return Organization.objects.get(slug=slug)
    except Organization.DoesNotExist:
        known = ", ".join(Organization.objects.values_list("slug", flat=True)) or "none yet"
        raise CommandError(f"There is no organization “{slug}”. There are: {known}.", returncode=returncode) from None


def provider_file(path: Path, *, returncode: int = 1) -> contract.Terms:
    try:
        return contract.parse(path.read_bytes())
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.", returncode=returncode) from None
    except contract.InvalidProviderFile as error:
        raise CommandError(f"{path}: {error}", returncode=returncode) from None
