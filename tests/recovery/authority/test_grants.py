"""Roles, units, categories and organizations bound what a person can do and see."""

import pytest

from recovery import ledger, queries
from recovery.authority.models import Grant, Role, Unit
from recovery.errors import Forbidden, Invalid
from recovery.models import Operation


@pytest.fixture
def gardener(desk):
    Unit.objects.create(organization=desk.organization, code="parks", name="Parks")
    return desk.person("gardener", Role.STAFF, all_units=False, units=["parks"])


@pytest.mark.parametrize("role", [Role.REVIEWER, Role.EVIDENCE, Role.ADMIN])
def test_only_staff_submit(desk, role):
    with pytest.raises(Forbidden, match="permission to submit"):
        desk.submit(user=desk.person("other", role))


@pytest.mark.parametrize("role", [Role.STAFF, Role.EVIDENCE, Role.ADMIN])
def test_only_reviewers_see_and_decide_cases(desk, role):
    operation, person = desk.case(), desk.person("other", role)
    with pytest.raises(Forbidden):
        queries.cases(desk.access(person))
    with pytest.raises(Forbidden):
        desk.decide(operation, "not_created", person)
    with pytest.raises(Forbidden):
        ledger.request_lookup(access=desk.access(person), operation=operation)


def test_a_superuser_has_no_role_by_that_alone(desk, admin_user):
    with pytest.raises(Forbidden):
        desk.submit(user=admin_user)
    with pytest.raises(Forbidden):
        queries.operations(desk.access(admin_user))


def test_staff_submit_for_their_own_unit_and_categories(desk, gardener):
    assert desk.submit(user=gardener).unit.code == "parks"
    with pytest.raises(Forbidden, match="front-desk"):
        desk.submit(user=gardener, unit="front-desk")
    gardener.grants.update(all_categories=False, categories=["pothole"])
    with pytest.raises(Forbidden, match="streetlight"):
        desk.submit(user=gardener)
    assert Operation.objects.count() == 1


def test_two_grants_do_not_add_up_to_a_third(desk, gardener):
    gardener.grants.update(all_categories=False, categories=["pothole"])
    Grant.objects.create(
        user=gardener, organization=desk.organization, role=Role.STAFF, units=["front-desk"], categories=["streetlight"]
    )
    assert desk.submit(user=gardener, category="pothole").unit.code == "parks"
    with pytest.raises(Forbidden):
        desk.submit(user=gardener, unit="parks", category="streetlight")


def test_someone_with_several_units_must_choose(desk, gardener):
    with pytest.raises(Invalid, match="Choose the unit"):
        desk.submit(user=desk.person("manager", Role.STAFF))


def test_staff_see_and_cancel_only_their_units_operations(desk, gardener):
    ours, theirs = desk.submit(), desk.submit(user=gardener)
    colleague = desk.access(desk.person("colleague", Role.STAFF, all_units=False, units=["front-desk"]))
    assert list(queries.operations(colleague)) == [ours]
    assert ledger.cancel(access=colleague, operation=ours).state == "cancelled"
    with pytest.raises(Forbidden):
        ledger.cancel(access=colleague, operation=theirs)


@pytest.mark.parametrize(
    "reach", [{"all_units": False, "units": ["parks"]}, {"all_categories": False, "categories": ["pothole"]}], ids=str
)
def test_a_reviewer_has_only_the_cases_that_their_grant_covers(desk, gardener, reach):
    covered, other = desk.case(user=gardener, category="pothole"), desk.case()
    reviewer = desk.person("narrow", Role.REVIEWER, **reach)
    assert list(queries.cases(desk.access(reviewer))) == list(queries.operations(desk.access(reviewer))) == [covered]
    with pytest.raises(Forbidden):
        desk.decide(other, "not_created", reviewer)


def test_the_ledger_itself_refuses_another_organizations_people(desk, other_desk):
    """Whatever a view has or has not filtered. Both organizations have a unit with the same code."""
    waiting, case = other_desk.submit, other_desk.case()
    staff, reviewer = desk.access(desk.staff), desk.access(desk.reviewer)
    assert not queries.operations(reviewer)
    with pytest.raises(Forbidden):
        desk.decide(case, "not_created")
    with pytest.raises(Forbidden):
        ledger.request_lookup(access=reviewer, operation=case)
    with pytest.raises(Forbidden):
        ledger.cancel(access=staff, operation=waiting())
    with pytest.raises(Forbidden):
        ledger.record_phone_report(access=staff, operation=waiting(), note="Rang the depot.")


def test_another_organizations_asset_cannot_be_reported(desk, other_desk):
    with pytest.raises(Invalid, match="No asset"):
        desk.submit(asset=other_desk.asset(reference="THEIRS").reference)
