from datetime import timedelta

import pytest

from recovery import audit


@pytest.fixture
def compare(desk):
    """Audits the desk's provider. The summary gets the findings as `found`: kind, request ids, and whether new."""

    def run(days=30, of=desk):
        found = []
        since = of.time.now() - timedelta(days=days)
        summary = audit.compare(organization=of.organization, provider=of.provider, since=since, found=found.append)
        summary.found = sorted((finding.kind.value, finding.request_ids, finding.is_new) for finding in found)
        return summary

    return run
