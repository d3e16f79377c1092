from types import SimpleNamespace

import pytest

from intake.assistant import trainer
from intake.imports import importer
from intake.imports.options import Options
from recovery.authority.models import Organization


@pytest.fixture
def council(db):
    return Organization.objects.create(slug="town", name="Town Council")


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(trainer, "retrain", lambda organization: SimpleNamespace(learned_from=0))


@pytest.fixture
def load(council):
    def load(content, kind="assets", preview=False, into=council, **options):
        data = content.encode() if isinstance(content, str) else content
        return importer.run(kind=kind, data=data, organization=into, options=Options(**options), preview=preview)

    return load
