import signal
import threading
from typing import Any

from django.core.management import BaseCommand

from portal import scheduler


class Command(BaseCommand):
    help = "Runs the sweep, which wakes workers for due work, and the other scheduled jobs."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        scheduler.run(stop)
