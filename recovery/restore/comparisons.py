"""Audits every provider while the fence is up, so that what the ledger forgot becomes cases."""

from datetime import datetime, timedelta

from recovery import audit, clock
from recovery.ledger.fences import notice_move
from recovery.models import Switches
from recovery.models.fence import Fence
from recovery.restore import reconciliation
from recovery.restore.models import Comparison

Result = Comparison.Result
# Even a good comparison is repeated: a provider may list the lost ledger's last requests late.
REPEAT_AFTER = {
    Result.FAILED: timedelta(seconds=15),
    Result.COMPARED: timedelta(minutes=5),
    Result.NO_LISTING: timedelta(minutes=5),
}


def watch() -> None:
    """The scheduled job. It raises the fence even when no work is due, and keeps the reconciliation fresh."""
    notice_move()
    compare(only_due=True)


def compare(*, only_due: bool = False) -> None:
    fences = list(reconciliation.raised())
    if not fences:
        return
    since = min(fence.doubt_since for fence in fences)
    for pair in Switches.objects.select_related("organization", "provider__contract"):
        last = fences[0].comparisons.filter(organization=pair.organization, provider=pair.provider).first()
        if not (only_due and last and clock.now() < last.created_at + REPEAT_AFTER[Result(last.result)]):
            _compare(pair, fences[0], since)


def _compare(pair: Switches, fence: Fence, since: datetime) -> None:
    summary = audit.compare(organization=pair.organization, provider=pair.provider, since=since)
    if not summary.has_listing:
        result, detail = Result.NO_LISTING, f"{summary.problem} Ask its staff what it has received since the backup."
    elif summary.problem:
        result, detail = Result.FAILED, summary.problem
    else:
        result, detail = Result.COMPARED, f"Records read: {summary.records:,}. Discrepancies: {summary.findings:,}."
    Comparison.objects.update_or_create(
        fence=fence,
        organization=pair.organization,
        provider=pair.provider,
        defaults={"result": result, "detail": " ".join([detail, *summary.notes]), "created_at": clock.now()},
    )
