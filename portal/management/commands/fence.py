import sys
from datetime import date, datetime, time
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from portal.backups import procedure
from recovery.errors import Refusal
from recovery.ledger import fence_status, fences
from recovery.models.fence import Cause
from recovery.restore import comparisons, reconciliation


class Command(BaseCommand):
    help = "Stops all sending after a restore or a copy, shows the reconciliation, and lets sending start again."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        up = actions.add_parser("raise", help="declare a restore or a copy, and hold every unsettled operation")
        up.add_argument("--note", default="", help="why")
        up.add_argument("--since", type=date.fromisoformat, metavar="YYYY-MM-DD", help="when the copy was taken")
        actions.add_parser("status", help="audit each provider, and show the reconciliation")
        down = actions.add_parser("lift", help="show the reconciliation, then lift the fence")
        down.add_argument("--note", default="", help="what you checked")
        down.add_argument("--anyway", action="store_true", help="even if a provider could not be read; needs --note")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        with procedure.explained():
            fences.notice_move()
            if action == "raise":
                self.declare(**options)
            elif not fence_status.is_fenced():
                self.stdout.write("The ledger is not fenced.")
            elif action == "status":
                self.show()
            else:
                self.lift(**options)

    def declare(self, *, note: str, since: date | None, **_: Any) -> None:
        if since and since > timezone.localdate():
            raise CommandError(f"--since {since} is in the future.")
        start = timezone.make_aware(datetime.combine(since, time.min)) if since else None
        fences.raise_fence(Cause.DECLARED, note=note, since=start)
        self.show()

    def show(self) -> reconciliation.Reconciliation:
        comparisons.compare()
        found = reconciliation.current()
        self.stdout.write(found.text())
        return found

    def lift(self, *, note: str, anyway: bool, **_: Any) -> None:
        seen = self.show()
        if seen.unread and not anyway:
            raise CommandError("The fence stays up, as a provider was not read. Try again, or add --anyway and --note.")
        if (
            sys.stdin.isatty()
            and self.stdout.isatty()
            and input("\nLift the fence? [y/N] ").lower() not in ("y", "yes")
        ):
            raise CommandError("The fence stays up.")
        try:
            reconciliation.lift(seen=seen.fingerprint, actor=None, note=note, anyway=anyway)
        except Refusal as refusal:
            raise CommandError(f"The fence stays up. {refusal}") from None
        self.stdout.write("\nThe fence is lifted. New requests are sent; held ones stay with the reviewers.")
