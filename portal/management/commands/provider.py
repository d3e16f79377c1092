import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from intake.catalogue.sync import sync
from portal.management import arguments
from recovery import conformance, providers, registry
from recovery.conformance import Options, Row, Verdict
from recovery.errors import Refusal
from recovery.models import Provider
from recovery.providers import credentials
from recovery.providers.calls import Unavailable
from recovery.rules.contract import Terms

NO_CONTRACT = (
    "Passing does not replace a documented contract. These probes saw a few requests on one occasion. They cannot "
    "show what the service does when it crashes, fails over or is upgraded: only its owner can promise that."
)


def seconds(text: str) -> float:
    if not (value := float(text)) >= 0:
        raise ValueError
    return value


class Command(BaseCommand):
    help = "Registers a provider, loads its services as categories, or probes what its file claims."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="register a provider file; a changed file makes a new contract version")
        add.add_argument("file", type=Path)
        add.add_argument("--org", required=True, metavar="SLUG")
        add.add_argument("--category", action="append", default=[], metavar="CODE", help="route this category to it")
        add.add_argument("--default", action="store_true", help="send it every category that has no route")

        listing = actions.add_parser("list", help="show an organization's providers, and what each takes")
        listing.add_argument("--org", required=True, metavar="SLUG")

        load = actions.add_parser("sync", help="load a provider's services as categories")
        load.add_argument("name", nargs="?", help="a provider's name or file (default: every one that lists them)")
        load.add_argument("--org", required=True, metavar="SLUG")

        verify = actions.add_parser("verify", help="probe a test endpoint; this creates requests there")
        verify.add_argument("file", type=Path)
        verify.add_argument("--yes", action="store_true", help="agree to create marked test requests")
        verify.add_argument(
            "--retention",
            type=seconds,
            nargs="?",
            const=math.inf,
            metavar="SECONDS",
            help="also repeat a key after this long (default: just inside the replay window)",
        )
        verify.add_argument(
            "--wait", type=seconds, default=Options.wait, metavar="SECONDS", help="for a request to become visible"
        )
        verify.add_argument("--org", default=Options.organization, metavar="SLUG", help="named in the test requests")
        verify.add_argument("--other-org", default=Options.other_organization, metavar="SLUG", help="to test scope")
        verify.add_argument("--unit", default=Options.unit, metavar="CODE")
        verify.add_argument("--asset", default=Options.asset, metavar="REFERENCE")
        verify.add_argument("--category", metavar="CODE", help="by default a listed one that asks no questions")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        handlers: dict[str, Any] = {"add": self.add, "list": self.show, "sync": self.sync, "verify": self.verify}
        handlers[action](**options)

    def add(self, *, file: Path, org: str, category: list[str], default: bool, **_: Any) -> None:
        terms, organization = arguments.provider_file(file), arguments.organization(org)
        if unknown := set(category) - set(organization.categories.values_list("code", flat=True)):
            raise CommandError(f"{organization.slug} has no category {', '.join(sorted(unknown))}.")
        contract, is_new = registry.register(
            terms=terms, organization=organization, categories=category, default=default
        )

        self.stdout.write(f"{terms.name}: contract version {contract.version}{'' if is_new else ', unchanged'}.")
        self.stdout.write(f"For {org} it takes {_takes(contract.provider, org)}.")
        if others := contract.provider.organizations.exclude(pk=organization.pk):
            self.stdout.write(f"This version also applies to {', '.join(other.slug for other in others)}.")
        if not (terms.can.keys or terms.can.deadline):
            self.stdout.write(
                f"Nothing is replayed: {terms.protocol} has no key and no deadline, whatever a file claims."
            )
        elif not terms.allows_replay:
            self.stdout.write("Nothing is replayed: that needs a verified contract with keys or an absence bound.")
        elif not organization.switches.get(provider=contract.provider).replay:
            self.stdout.write("Replay is switched off. A reviewer can switch it on, on the Providers page.")
        if terms.can.services:
            self.stdout.write(f"To load its services as categories: streetdesk provider sync {terms.name} --org {org}")
        for name in credentials.variables(terms):
            if not os.environ.get(name):
                self.stderr.write(f"{name} is not set here. The web server, the workers and the scheduler need it.")

    def show(self, *, org: str, **_: Any) -> None:
        known = arguments.organization(org).providers.select_related("contract")
        for provider in known:
            self.stdout.write(f"{provider.contract}: {provider.terms.protocol} at {provider.terms.url}")
            self.stdout.write(f"  takes {_takes(provider, org)}")
        if not known:
            self.stdout.write(f"{org} has no provider yet.")

    def sync(self, *, name: str | None, org: str, **_: Any) -> None:
        organization = arguments.organization(org)
        if name and Path(name).is_file():
            name = arguments.provider_file(Path(name)).name
        known = list(organization.providers.select_related("contract"))
        chosen = [one for one in known if (one.name == name if name else one.terms.can.services)]
        if not chosen:
            lacking = f"provider called {name}" if name else "provider that lists its services"
            raise CommandError(f"{org} has no {lacking}. It has: {', '.join(map(str, known)) or 'none yet'}.")
        problems = []
        for provider in chosen:
            try:
                synced = sync(organization=organization, provider=provider)
            except Refusal as refusal:
                problems.append(f"{provider}: {refusal}")
                continue
            self.stdout.write(f"{provider}: {synced}")
            for warning in synced.warnings:
                self.stderr.write(warning)
            problems += [f"Skipped {why}" for why in synced.skipped]
        if problems:
            raise CommandError("\n".join(problems))

    def verify(self, *, file: Path, yes: bool, **given: Any) -> None:
        terms = arguments.provider_file(file, returncode=2)  # 1 would read as a false claim
        notice = f"This creates real requests at {terms.url}, each marked as a test. Use a test endpoint."
        if not yes:
            raise CommandError(f"{notice} Nothing was sent. Add --yes to go ahead.", returncode=2)
        self.stdout.write(notice)
        options = Options(
            organization=given["org"],
            other_organization=given["other_org"],
            category=given["category"] or _test_category(terms),
            **{name: given[name] for name in ("unit", "asset", "wait", "retention")},
        )
        if options.retention is not None and terms.key_lifetime:
            self.stdout.write(f"Retention takes {min(options.retention, terms.key_lifetime.total_seconds()):g} s.")
        self.stdout.flush()
        try:
            rows = conformance.verify(terms, options)
        except conformance.Blocked as error:
            raise CommandError(f"No claim was tested, as a plain request failed. {error}", returncode=2) from None

        self.stdout.write(f"\n{_table(rows)}\n\n{NO_CONTRACT}")
        if false := [row for row in rows if row.verdict == Verdict.FALSE]:
            proof = " ".join(f"{row.capability}: {row.observed.rstrip('.')}." for row in false)
            raise CommandError(f"Disproved. {proof}\n{_switch_off(terms, proof)}")
        if any(row.verdict == Verdict.UNCLEAR for row in rows):
            raise CommandError("Not every claim was seen to hold. None is disproved, so no switch was changed.")


def _takes(provider: Provider, org: str) -> str:
    codes = provider.routes.filter(organization__slug=org).order_by("category").values_list("category", flat=True)
    takes = ", ".join(code or "every category that has no route" for code in codes)
    return takes or "nothing yet; use --default or --category"


def _test_category(terms: Terms) -> str:
    with suppress(Unavailable):
        for service in providers.adapter_of(terms).services(terms):
            if not service.has_definition and service.type != "blackbox":
                return service.code
    return Options.category


def _table(rows: list[Row]) -> str:
    lines = [("Capability", "Claimed", "Verdict", "Observed")]
    lines += [(row.capability, row.claimed or "no", row.verdict, row.observed) for row in rows]
    widths = [max(len(line[column]) for line in lines) for column in range(4)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _switch_off(terms: Terms, proof: str) -> str:
    try:
        names = registry.disprove(terms=terms, proof=f"provider verify found: {proof}")
    except DatabaseError:
        return "The ledger could not be read. If this provider is registered, switch its replay off by hand."
    return f"Replay is now off for {', '.join(names)}." if names else "It is not registered, so no switch was changed."
