from typing import Any

from django.core.management import BaseCommand, CommandError

from portal import doctor
from portal.doctor.findings import Level


class Command(BaseCommand):
    help = "Checks the settings, database, Redis, workers, clock and providers, and says what to do about each fault."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        faults = 0
        for finding in doctor.examine():
            self.stdout.write(f"{finding.level:<8} {finding.subject}: {finding.text}")
            if finding.advice:
                self.stdout.write(f"{'':<8} To do: {finding.advice}")
            faults += finding.level == Level.FAULT
        if faults:
            raise CommandError(f"{faults} {'fault' if faults == 1 else 'faults'}.")
