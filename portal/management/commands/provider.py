import os
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from portal.management import arguments
from recovery import registry
from recovery.providers import credentials


class Command(BaseCommand):
    help = "Registers a provider."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="register a provider file; a changed file makes a new contract version")
        add.add_argument("file", type=Path)
        add.add_argument("--org", required=True, metavar="SLUG")
        add.add_argument("--category", action="append", default=[], metavar="CODE", help="route this category to it")
        add.add_argument("--default", action="store_true", help="send it every category that has no route")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        self.add(**options)

    def add(self, *, file: Path, org: str, category: list[str], default: bool, **_: Any) -> None:
        terms, organization = arguments.provider_file(file), arguments.organization(org)
        if unknown := set(category) - set(organization.categories.values_list("code", flat=True)):
            raise CommandError(f"{organization.slug} has no category {', '.join(sorted(unknown))}.")
        contract, is_new = registry.register(
            terms=terms, organization=organization, categories=category, default=default
        )

        self.stdout.write(f"{terms.name}: contract version {contract.version}{'' if is_new else ', unchanged'}.")
        routes = organization.routes.filter(provider=contract.provider).values_list("category", flat=True)
        takes = ", ".join(code or "every category that has no route" for code in routes)
        self.stdout.write(f"For {org} it takes {takes or 'nothing yet; use --default or --category'}.")
        if others := contract.provider.organizations.exclude(pk=organization.pk):
            self.stdout.write(f"This version also applies to {', '.join(other.slug for other in others)}.")
        if not terms.allows_replay:
            self.stdout.write("Nothing is replayed: that needs a verified contract with keys or an absence bound.")
        for name in credentials.variables(terms):
            if not os.environ.get(name):
                self.stderr.write(f"{name} is not set here. The web server and the workers need it.")
