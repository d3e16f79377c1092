"""What an admin does with an uploaded file. The slow work is only asked for here; `jobs` does it."""

from dataclasses import asdict
from typing import Any

from django.contrib.auth.models import User
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from intake.imports.models import Import
from intake.imports.options import Options
from recovery.errors import Stale


def preview_again(*, upload: Import, revision: int, options: Options, user: User) -> None:
    _move(upload, revision, Import.OPEN, state=Import.State.CHECKING, options=asdict(options), user=user)


def confirm(*, upload: Import, revision: int, user: User) -> None:
    _move(upload, revision, [Import.State.PREVIEWED], state=Import.State.IMPORTING, user=user)


def discard(uploads: QuerySet[Import]) -> None:
    unfinished = uploads.filter(state__in=Import.OPEN)
    unfinished.update(state=Import.State.DISCARDED, content=None, summary={}, rows="", changed_at=Now())


def _move(upload: Import, revision: int, sources: Any, **changes: Any) -> None:
    seen = Import.objects.filter(pk=upload.pk, revision=revision, state__in=sources)
    if not seen.update(revision=F("revision") + 1, starts=0, progress={}, changed_at=Now(), **changes):
        raise Stale("This import had already moved on, so that did nothing. Here is how it stands now.")
