from typing import Any

from django.core.management import BaseCommand

from intake.imports import jobs


class Command(BaseCommand):
    help = "Checks or imports the files that are waiting in admin. The scheduler runs this by itself."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        jobs.work()
