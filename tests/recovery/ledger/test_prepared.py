"""A prepared query gives what Django's own would."""

import uuid

import pytest
from django.db import DataError, connection, transaction

from intake.catalogue import catalogue
from recovery import prepared
from recovery.authority.models import Unit
from recovery.models import Operation, Payload, Provider
from recovery.prepared import one_of


def with_relations():
    return Operation.objects.select_related("provider__contract", "payload", "owner").order_by("created_at")


@prepared.Query
def operations(ids, limit):
    return with_relations().filter(one_of("pk", ids), provider__name__startswith="high")


def fields(model):
    return {name: value for name, value in vars(model).items() if name != "_state"}


def test_models_come_with_the_same_values_and_relations(desk, django_assert_num_queries):
    expected = with_relations().get(pk=desk.settled().pk)
    with django_assert_num_queries(1):
        [found] = operations([expected.pk], 10)
        assert fields(found) == fields(expected)
        assert fields(found.provider.contract) == fields(expected.provider.contract)
        assert (found.body, found.owner) == (expected.body, None)
    assert not found._state.adding


def test_a_new_model_is_what_djangos_constructor_makes(desk):
    values = {"id": uuid.uuid4(), "unit": desk.unit, "original": None, "grant_id": 3, "asset": "LP-1"}
    made, other = prepared.new(Operation, **values), prepared.new(Operation)
    assert fields(made) == fields(Operation(**values))
    assert (made.unit is desk.unit, made._state.adding) == (True, True)
    assert made.receipt_ids is not other.receipt_ids
    with pytest.raises(TypeError, match="Operation has no field colour"):
        prepared.new(Operation, colour="red")


def test_a_state_is_still_protected(desk):
    [found] = operations([desk.submit().pk], 1)
    with pytest.raises(AttributeError):
        found.state = "confirmed"


def test_an_erased_payload_is_missing(desk):
    operation = desk.settled()
    Payload.objects.filter(operation=operation).delete()
    assert operations([operation.pk], 1)[0].body is None


def test_each_call_takes_its_own_values_and_limit(desk):
    ids = [desk.submit().pk for _ in range(3)]
    assert [one.pk for one in operations(ids, 2)] == ids[:2]
    assert [one.pk for one in operations(ids[2:], 2)] == ids[2:]
    assert operations([], 2) == []


@pytest.mark.parametrize("reference", ["100%", "%(asset)s", "O'Neill's", "a\\b"])
def test_text_stays_text(desk, reference):
    desk.asset()
    assert catalogue.find_asset(desk.organization, reference) is None
    asset = desk.organization.assets.create(reference=reference)
    assert catalogue.find_asset(desk.organization, reference.upper()) == asset


def test_several_queries_share_one_round_trip(desk, django_assert_num_queries):
    @prepared.Queries
    def several(organization_id, name):
        providers = Provider.objects.filter(name=name)
        return [providers.filter(pk=0), Unit.objects.filter(organization=organization_id), providers]

    Unit.objects.create(organization=desk.organization, code="another", name="Another")
    with django_assert_num_queries(1):
        none, units, providers = several(desk.organization.pk, "highways")
    assert (none, providers) == ([], [desk.provider])
    assert sorted(unit.pk for unit in units) == sorted(desk.organization.units.values_list("pk", flat=True))


def test_an_error_is_djangos_and_the_statement_works_afterwards(db):
    with pytest.raises(DataError), transaction.atomic():
        prepared.execute("SELECT 6 / %s", [0])
    assert prepared.execute("SELECT 6 / %s", [2]) == [(3,)]


def test_a_statement_is_prepared_and_survives_the_discarding_of_plans(db, monkeypatch):
    monkeypatch.setattr(prepared, "PLAN_SECONDS", 0)
    assert [prepared.execute("SELECT 40 + %s", [number]) for number in (1, 2)] == [[(41,)], [(42,)]]
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_prepared_statements WHERE statement = 'SELECT 40 + $1'")
        assert cursor.fetchone() == (1,)
