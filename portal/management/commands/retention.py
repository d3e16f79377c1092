from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from portal.management import arguments
from portal.retention import erasure, periods, search
from portal.retention.copies import Erased
from recovery.errors import Refusal
from recovery.ledger import fence_status
from recovery.restore.models import Erasure


class Command(BaseCommand):
    help = "Erases what has outlived its period, or one caller's details. Hashes and history stay."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("status", help="show what the periods reach, and callers' erasures")
        actions.add_parser("run", help="erase what has outlived its period, as the scheduler does every hour")
        erase = actions.add_parser("erase", help="erase one caller; without --yes, only show what was found")
        erase.add_argument("--org", required=True, metavar="SLUG")
        erase.add_argument("--email", default="")
        erase.add_argument("--phone", default="", help="in its national form")
        erase.add_argument("--name", default="", help="in full; it matches everyone of that name")
        erase.add_argument("--with-text", action="store_true", help="also the text and photos of all their requests")
        erase.add_argument("--yes", action="store_true")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        try:
            if action == "erase":
                self.erase(**options)
            elif action == "run":
                self.run()
            else:
                self.status()
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None

    def run(self) -> None:
        self.report(periods.apply_retention())
        if fence_status.is_fenced():
            raise CommandError("Nothing expires while the ledger is fenced: the reconciliation may need it.")

    def status(self) -> None:
        for kind, moment in zip(("Raw evidence", "Text and photos", "Callers"), periods.cutoffs(), strict=True):
            self.stdout.write(f"{kind}: erased where settled before {timezone.localdate(moment)}.")
        for one in Erasure.objects.select_related("organization"):
            self.stdout.write(f"{one} ({one.organization.slug}, {timezone.localdate(one.created_at)}) {_state(one)}")

    def erase(self, *, org: str, email: str, phone: str, name: str, with_text: bool, yes: bool, **_: Any) -> None:
        organization = arguments.organization(org)
        found = search.find(organization, email=email, phone=phone, name=name, with_text=with_text)
        if not found:
            self.stdout.write(f"{org} holds nothing that matches.")
            return
        for caller in found.callers:
            self.stdout.write(f"Caller: {caller} ({caller.operation or 'on a draft'})")
        lines = {
            "Text and photos of": ", ".join(map(str, found.requests)),
            "E-mails to them": len(found.emails),
            "Drafts that were never submitted": len(found.drafts),
            "Assistant runs": len(found.runs),
            "Imported examples": len(found.examples),
            "Providers' records with no operation": len(found.records),
            "Not erased, as notes are history. Notes quote them on": ", ".join(found.notes),
        }
        for label, value in lines.items():
            if value:
                self.stdout.write(f"{label}: {value}")
        if not yes:
            self.stdout.write("Nothing was erased. Check that this is one person, then add --yes.")
            return
        record, erased = erasure.erase(organization, found)
        self.report(erased)
        self.stdout.write(f"{record} {_state(record)}")

    def report(self, erased: Erased) -> None:
        counts = ", ".join(f"{kind}: {count:,}" for kind, count in sorted(erased.items()))
        self.stdout.write(f"Erased {counts or 'nothing'}.")


def _state(record: Erasure) -> str:
    if record.finished_at:
        return "is finished."
    return f"finishes by itself once these are settled: {', '.join(erasure.waiting_for(record)) or 'all are now'}."
