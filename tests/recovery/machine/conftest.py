import pytest
from django.db import connection

from recovery.authority.models import Grant, Role
from tests.support.desk import Desk
from tests.support.machine.providers import serving


@pytest.fixture
def provider(monkeypatch):
    with serving(monkeypatch) as running:
        yield running


@pytest.fixture
def desk(db, provider):
    with connection.cursor() as cursor:  # ids derive from these, and jitter from ids, and a seed must fix them all
        for table in ("auth_user", "authority_organization"):
            cursor.execute(f"ALTER TABLE {table} ALTER id RESTART WITH 1000000")
    desk = Desk("machine", provider, provider.time)
    everything = {"all_units": True, "all_categories": True}
    Grant.objects.create(user=desk.staff, organization=desk.organization, role=Role.REVIEWER, **everything)
    return desk
