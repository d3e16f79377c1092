from datetime import date, datetime, time, timedelta
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from portal.management import arguments
from recovery import clock
from recovery.audit import Finding
from review.audit import runs
from review.audit.models import Run


class Command(BaseCommand):
    help = (
        "Compares the ledger with an organization's records at its providers, and opens a case for each discrepancy. "
        "It only reads there. Exits with 1 on a discrepancy, and with 2 if it found none but could not compare it all."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--org", required=True, metavar="SLUG")
        period = parser.add_mutually_exclusive_group()
        period.add_argument("--days", type=int, default=30, metavar="N", help="how far back to look (default: 30)")
        period.add_argument("--since", type=date.fromisoformat, metavar="YYYY-MM-DD")

    def handle(self, *args: Any, org: str, days: int, since: date | None, **options: Any) -> None:
        organization = arguments.organization(org, returncode=2)  # 1 would read as a discrepancy
        now = clock.now()
        if since:
            days = (timezone.localdate(now, organization.zone) - since).days + 1
        if not 1 <= days <= runs.MOST_DAYS:
            raise CommandError(f"The period must be from 1 to {runs.MOST_DAYS:,} days, up to today.", returncode=2)
        start = datetime.combine(since, time.min, organization.zone) if since else now - timedelta(days=days)

        run = Run.objects.create(
            organization=organization, origin=Run.Origin.COMMAND, since=start, created_at=now, alive_at=now
        )
        runs.perform(run, found=self.show)
        for summary in (one for one in run.summaries if one["has_listing"]):  # notes name the rest
            self.stdout.write(
                f"{summary['provider']}: {summary['records']:,} of {org}'s requests listed, "
                f"{summary['findings']:,} discrepancies, {summary['opened']:,} new cases."
            )
        for note in run.notes:
            self.stdout.write(note)
        incomplete = "".join(f"\nNot fully compared. {problem}" for problem in run.problems)
        if run.discrepancies:
            raise CommandError(f"The ledger and the service's records disagree.{incomplete}")
        if incomplete:
            raise CommandError(incomplete.strip(), returncode=2)

    def show(self, finding: Finding) -> None:
        case = "A case is opened." if finding.is_new else "It has had its case."
        self.stdout.write(f"{finding.provider}: {finding} {case}")
