"""The reviewers' reports. Each is one table, which a page draws and a CSV file carries."""

from review.reports import outcomes, unresolved, work
from review.reports.table import Report

SECTIONS: dict[str, list[Report]] = {
    "Unresolved now": [unresolved.BY_AGE, unresolved.BY_ACTION, unresolved.BY_CONSEQUENCE, unresolved.BY_OWNER],
    "Outcomes": [
        outcomes.ACCOUNTING,
        outcomes.TIME_TO_OUTCOME,
        outcomes.DUPLICATES,
        outcomes.ON_WORD,
        outcomes.FAILED_WITHDRAWALS,
    ],
    "Work": [work.WORKLOAD, work.EACH_OPERATION],
}
BY_NAME = {report.name: report for reports in SECTIONS.values() for report in reports}
