"""The one entrance to an import, for the command and for admin."""

import logging
from collections.abc import Callable

from django.db import connection, transaction

from intake.assistant import trainer
from intake.imports import limits, tables
from intake.imports.areas import Areas
from intake.imports.assets import Assets
from intake.imports.categories import Categories
from intake.imports.columns import Columns
from intake.imports.history import History
from intake.imports.kinds import Kind
from intake.imports.options import BadFile, Options
from intake.imports.places import Places
from intake.imports.questions import Questions
from intake.imports.tally import Result, Tally, plural, quote
from recovery.authority.models import Organization

log = logging.getLogger(__name__)

KINDS: dict[str, type[Kind]] = {
    "assets": Assets,
    "categories": Categories,
    "questions": Questions,
    "history": History,
    "places": Places,
    "areas": Areas,
}
_ORGANIZATION_LOCK = 0x696D7031


def run(
    *,
    kind: str,
    data: bytes,
    organization: Organization,
    options: Options,
    preview: bool = False,
    progress: tables.Progress = lambda stage, done, total: None,
    on_save: Callable[[Tally], None] = lambda tally: None,
) -> Tally:
    """Nothing is written unless the report ends as `saved`. `on_save` runs in the transaction that writes."""
    tally = Tally()
    importer = KINDS[kind](organization, options, tally, progress)
    try:
        _read(importer, data)
        progress("Comparing" if preview else "Saving", 0, len(tally.entries))  # later counts wait for the commit
        with transaction.atomic():
            if not preview:
                _lock(organization)
            importer.compare([entry for entry in tally.entries if entry.is_usable])
            _refuse_bad_rows(tally, options)
            if preview:
                return tally
            importer.save(tally.having(Result.NEW, Result.UPDATED))
            tally.saved = True
            on_save(tally)
    except BadFile as fault:
        tally.refusal, tally.flag = str(fault), fault.flag
        return tally
    if importer.teaches_assistant:
        progress("Retraining the assistant", 0, 0)
        _retrain(organization, tally)
    return tally


def _retrain(organization: Organization, tally: Tally) -> None:
    try:
        learned_from = trainer.retrain(organization).learned_from
    except Exception:  # the rows are committed, so this must not read as a failed import
        log.exception("Could not retrain the assistant of %s.", organization.slug)
        tally.warnings.append("The rows are saved, but retraining the assistant failed. The scheduler will try again.")
    else:
        tally.notes.append(f"The assistant is retrained, on {plural(learned_from, 'report')}.")


def _read(importer: Kind, data: bytes) -> None:
    options, tally = importer.options, importer.tally
    for field in options.columns:
        if field not in importer.fields:
            raise BadFile(f"There is no field {quote(field)}. The fields are {', '.join(importer.fields)}.")
    limits.check_size(len(data), importer.most_bytes)
    if (entries := importer.read_whole(data)) is not None:
        tally.entries = entries
        return
    table = tables.read(data, options=options, knows=importer.knows, tally=tally, progress=importer.progress)
    misfits, tally.entries = tally.entries, []
    if table.rows:
        columns = Columns(table, options.columns)
        try:
            tally.entries = importer.read(columns)
        finally:
            tally.columns = {field: columns[field] for field in importer.fields if columns[field]}
    tally.entries = sorted(tally.entries + misfits, key=lambda entry: entry.row)


def _lock(organization: Organization) -> None:
    """Imports into one organization take turns. No row is locked, so staff go on submitting."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", [_ORGANIZATION_LOCK, organization.pk])


def _refuse_bad_rows(tally: Tally, options: Options) -> None:
    if not any(entry.is_usable for entry in tally.entries):
        raise BadFile("No row can be imported.")
    if (bad := tally.having(Result.BAD)) and not options.skip_bad_rows:
        message = f"The file has {plural(len(bad), 'bad row')}. Correct the file, or have bad rows left out."
        raise BadFile(message, "--skip-bad-rows")
