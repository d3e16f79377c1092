import os
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.management import BaseCommand, CommandError, CommandParser

from portal.processes import GUNICORN


class Command(BaseCommand):
    help = "Serves the pages and the API, for a proxy that ends TLS. It refuses to start on unsafe settings."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--bind", default="127.0.0.1:8000", metavar="HOST:PORT", help="default: %(default)s")
        parser.add_argument("--processes", type=int, default=2, metavar="N", help="of 8 threads; default: %(default)s")

    def handle(self, *args: Any, bind: str, processes: int, **options: Any) -> None:
        if processes < 1:
            raise CommandError("--processes must be 1 or more.")
        self.check(include_deployment_checks=settings.PUBLIC_URL.startswith("https://"), fail_level=checks.WARNING)
        command = [*GUNICORN, "--bind", bind, "--workers", str(processes)]
        os.execv(command[0], command)  # so that signals reach gunicorn itself
