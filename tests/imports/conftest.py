from types import SimpleNamespace

import pytest

from intake.imports import running
from intake.imports.options import Options
from intake.suggestions import learning
from recovery.authority.models import Organization


@pytest.fixture
def council(db):
    return Organization.objects.create(slug="town", name="Town Council")


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(learning, "retrain", lambda organization: SimpleNamespace(learned_from=0))


@pytest.fixture
def load(council):
    def load(content, kind="assets", preview=False, into=council, **options):
        data = content.encode() if isinstance(content, str) else content
        return running.run(kind=kind, data=data, organization=into, options=Options(**options), preview=preview)

    return load
