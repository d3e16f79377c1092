"""Checks and imports uploaded files, in a process of their own: no request waits, and no sender is slowed."""

import io
import logging
import time
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import F
from django.db.models.functions import Now

from intake.children import run_in_child
from intake.imports import importer, uploads
from intake.imports.models import Import
from intake.imports.options import Options
from intake.imports.tally import Result, Tally, field_name
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.database import connect_directly

log = logging.getLogger(__name__)

MOST_STARTS = 3
ROWS_SHOWN = 100
FILES_KEPT = timedelta(days=7)
_UPLOAD_LOCK = 0x696D7032


def start_imports() -> None:
    """For the scheduler. If it stops, the import rolls back, and the next scheduler starts it again."""
    if Import.objects.filter(state__in=Import.BUSY).exists():
        run_in_child("import_uploads")


def discard_old_uploads() -> None:
    """For the scheduler. A file that nobody confirmed may hold callers' words."""
    uploads.discard(Import.objects.filter(changed_at__lt=Now() - FILES_KEPT))


def work() -> None:
    busy = Import.objects.filter(state__in=Import.BUSY)
    for pk in busy.order_by("changed_at").values_list("pk", flat=True):
        # PostgreSQL frees the lock when this process dies, so interrupted work is taken up again at once.
        with connect_directly() as lock:
            lock.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            claimed = lock.execute("SELECT pg_try_advisory_xact_lock(%s, %s)", [_UPLOAD_LOCK, pk]).fetchone() == (True,)
            if claimed and busy.filter(pk=pk).update(starts=F("starts") + 1):
                _step(Import.objects.defer("rows").get(pk=pk))


def _step(upload: Import) -> None:
    if upload.starts > MOST_STARTS:
        tally = Tally(refusal=f"The work was interrupted {MOST_STARTS} times. The file may need too much memory.")
    elif not _is_allowed(upload):
        tally = Tally(refusal="The person who asked for this is no longer an admin of the whole organization.")
    else:
        try:
            tally = importer.run(
                kind=upload.kind,
                data=bytes(upload.content or b""),
                organization=upload.organization,
                options=Options(**upload.options),
                preview=upload.state == Import.State.CHECKING,
                progress=_Meter(upload),
                on_save=partial(_record, upload),
            )
        except Exception:
            log.exception("Import %s failed.", upload.pk)
            tally = Tally(refusal="Streetdesk met an unexpected error, which is in the scheduler's log.")
    if tally.saved:  # recorded with the rows; retraining may have had something to add since
        Import.objects.filter(pk=upload.pk).update(summary=_summary(tally))
    else:
        _record(upload, tally)


def _is_allowed(upload: Import) -> bool:
    user = upload.user
    if not (user and user.is_active):
        return False
    grants = Access.of(user, upload.organization).grants_as(Role.ADMIN)
    return user.is_superuser or any(grant.covers_everything for grant in grants)


class _Meter:
    def __init__(self, upload: Import) -> None:
        self.row, self.stage, self.written_at = Import.objects.filter(pk=upload.pk), "", 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self.stage or time.monotonic() - self.written_at > 0.5:
            self.stage, self.written_at = stage, time.monotonic()
            self.row.update(progress={"stage": stage, "done": done, "total": total if total >= done else 0})


def _record(upload: Import, tally: Tally) -> None:
    rows = io.StringIO()
    if tally.entries:
        tally.write_csv(rows)
    changes: dict[str, Any] = {"state": Import.State.REFUSED if tally.refusal else Import.State.PREVIEWED}
    if tally.saved:
        changes = {"state": Import.State.IMPORTED, "content": None}
    unfinished = Import.objects.filter(pk=upload.pk, state__in=Import.BUSY)
    unfinished.update(summary=_summary(tally), rows=rows.getvalue(), changed_at=Now(), **changes)


def _summary(tally: Tally) -> dict[str, Any]:
    sample, remarkable = [] if tally.saved else tally.sample(), tally.remarkable()
    fields = list(dict.fromkeys(field for entry in sample for field in entry.values))
    plain = ("source", "sheets", "header", "unused", "notes", "warnings", "refusal")
    return (
        {name: getattr(tally, name) for name in plain}
        | {
            "columns": [[field_name(field), names] for field, names in tally.columns.items()],  # jsonb reorders keys
            "totals": tally.totals() if tally.entries else "",
            "to_save": len(tally.having(Result.NEW, Result.UPDATED)),
            "fields": list(map(field_name, fields)),
            "sample": [[one.row, one.result, one.key, *map(one.values.get, fields)] for one in sample],
            "remarks": [[one.row, one.result, one.key, one.remarks] for one in remarkable[:ROWS_SHOWN]],
            "remark_count": len(remarkable),
        }
    )
