import os
from typing import Any

from django.core.management import BaseCommand

from portal.processes import WORKER


class Command(BaseCommand):
    help = "Sends, looks up and replays. On SIGTERM it finishes the calls under way, records them, and exits."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        os.execv(WORKER[0], WORKER)  # so that signals reach Celery itself
