"""The one entrance to an import, for the command and for admin."""

import logging
from collections.abc import Callable

from django.db import connection, transaction

from intake.imports import tables
from intake.imports.assets import Assets
from intake.imports.categories import Categories
from intake.imports.columns import Columns
from intake.imports.history import History
from intake.imports.kinds import Kind
from intake.imports.options import BadFile, Options
from intake.imports.report import Report, Result, plural, quote
from intake.suggestions import learning
from recovery.authority.models import Organization

log = logging.getLogger(__name__)

KINDS: dict[str, type[Kind]] = {"assets": Assets, "categories": Categories, "history": History}
_ORGANIZATION_LOCK = 0x696D7031


def run(
    *,
    kind: str,
    data: bytes,
    organization: Organization,
    options: Options,
    preview: bool = False,
    progress: tables.Progress = lambda stage, done, total: None,
    on_save: Callable[[Report], None] = lambda report: None,
) -> Report:
    """Nothing is written unless the report ends as `saved`. `on_save` runs in the transaction that writes."""
    report = Report()
    importer = KINDS[kind](organization, options, report, progress)
    try:
        _read(importer, data)
        progress("Comparing" if preview else "Saving", 0, len(report.entries))  # later counts wait for the commit
        with transaction.atomic():
            if not preview:
                _lock(organization)
            importer.compare([entry for entry in report.entries if entry.is_usable])
            _refuse_bad_rows(report, options)
            if preview:
                return report
            importer.save(report.having(Result.NEW, Result.UPDATED))
            report.saved = True
            on_save(report)
    except BadFile as fault:
        report.refusal, report.flag = str(fault), fault.flag
        return report
    if importer.teaches_assistant:
        progress("Retraining the assistant", 0, 0)
        _retrain(organization, report)
    return report


def _retrain(organization: Organization, report: Report) -> None:
    try:
        learned_from = learning.retrain(organization).learned_from
    except Exception:  # the rows are committed, so this must not read as a failed import
        log.exception("Could not retrain the assistant of %s.", organization.slug)
        report.warnings.append("The rows are saved, but retraining the assistant failed. The scheduler will try again.")
    else:
        report.notes.append(f"The assistant is retrained, on {plural(learned_from, 'report')}.")


def _read(importer: Kind, data: bytes) -> None:
    options, report = importer.options, importer.report
    for field in options.columns:
        if field not in importer.fields:
            raise BadFile(f"There is no field {quote(field)}. The fields are {', '.join(importer.fields)}.")
    table = tables.read(data, options=options, knows=importer.knows, report=report, progress=importer.progress)
    misfits, report.entries = report.entries, []
    if table.rows:
        columns = Columns(table, options.columns)
        try:
            report.entries = importer.read(columns)
        finally:
            report.columns = {field: columns[field] for field in importer.fields if columns[field]}
    report.entries = sorted(report.entries + misfits, key=lambda entry: entry.row)


def _lock(organization: Organization) -> None:
    """Imports into one organization take turns. No row is locked, so staff go on submitting."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", [_ORGANIZATION_LOCK, organization.pk])


def _refuse_bad_rows(report: Report, options: Options) -> None:
    if not any(entry.is_usable for entry in report.entries):
        raise BadFile("No row can be imported.")
    if (bad := report.having(Result.BAD)) and not options.skip_bad_rows:
        message = f"The file has {plural(len(bad), 'bad row')}. Correct the file, or have bad rows left out."
        raise BadFile(message, "--skip-bad-rows")
