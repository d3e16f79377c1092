import logging
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from intake.suggestions import learning
from portal.management import arguments

log = logging.getLogger(__name__)

# Nobody is waiting on a page here, so a slow download of the embedder gets its time.
EMBEDDER_WAIT = 120


class Command(BaseCommand):
    help = "Trains the assistant, or measures its accuracy."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        train = actions.add_parser("train", help="train now; the scheduler does this by itself")
        whose = train.add_mutually_exclusive_group(required=True)
        whose.add_argument("--org", metavar="SLUG")
        whose.add_argument("--due", action="store_true", help="every organization that has something new to learn")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        self.train(**options)

    def train(self, *, org: str | None, **_: Any) -> None:
        failed = []
        for organization in [arguments.organization(org)] if org else learning.due():
            try:
                assistant = learning.retrain(organization, wait=EMBEDDER_WAIT)
            except Exception:  # one organization's trouble must not stop the others from learning
                log.exception("Training failed for %s.", organization.slug)
                failed.append(organization.slug)
                continue
            self.stdout.write(
                f"{organization.slug}: learned from {assistant.learned_from:,} reports in "
                f"{assistant.took.total_seconds():.1f} s, with{'' if assistant.with_embedder else 'out'} the embedder."
            )
        if failed:
            raise CommandError(f"Training failed for {', '.join(failed)}.")
