import logging
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from portal.backups import procedure
from recovery.restore import comparisons, reconciliation


class Command(BaseCommand):
    help = "Replaces the database with a backup, puts its photos back, and leaves the ledger fenced."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--yes", action="store_true", help="replace the database; without it, nothing is changed")

    def handle(self, *args: Any, file: Path, yes: bool, **options: Any) -> None:
        logging.getLogger("recovery.ledger.wakeups").setLevel(logging.ERROR)  # no worker runs now, so none can be woken
        with procedure.explained():
            if not yes:
                manifest = procedure.inspect(file)
                raise CommandError(
                    f"This would replace the database with the backup of {manifest.created_at:%Y-%m-%d %H:%M %Z}, "
                    f"and forget {procedure.newer_operations(manifest):,} later operation(s). "
                    "Back up the present database if you still can, then add --yes."
                )
            count = procedure.restore(file)
        self.stdout.write(f"Restored the database and {count:,} stored file(s). Auditing each provider.\n\n")
        comparisons.compare()
        self.stdout.write(reconciliation.current().text())
        self.stdout.write("\nStart Streetdesk. When you have checked the above, run `streetdesk fence lift`.")
