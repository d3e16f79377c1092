"""The guard against reporting one problem twice."""

import pytest

from recovery import ledger
from recovery.errors import AlreadyReported
from recovery.models import Operation
from tests.support.desk import fresh

DAY = 86400


def unknown(desk):
    operation = desk.submit("drop_after")
    desk.work()
    return operation


def unknowable(desk):
    return desk.decide(desk.decide(desk.case(), "unknowable"), "unknowable", desk.reviewer2)


def cancelled(desk):
    return ledger.cancel(access=desk.access(desk.staff), operation=desk.submit())


def phoned(desk):
    return ledger.record_phone_report(access=desk.access(desk.staff), operation=desk.submit(), note="Rang the depot.")


def rejected_and_then_received(desk):
    operation = desk.settled("invalid")
    desk.push_receipt(operation)
    return operation


def acknowledged(desk):
    return desk.decide(rejected_and_then_received(desk), "acknowledge")


def rejected_with_an_acknowledged_conflict(desk):
    operation = desk.settled("invalid")
    desk.push_receipt(operation, payload_sha256="0" * 64)
    return desk.decide(operation, "acknowledge")


STANDING = {
    "ready": lambda desk: desk.submit(),
    "unknown": unknown,
    "held": lambda desk: desk.case(),
    "confirmed": lambda desk: desk.settled(),
    "unknowable": unknowable,
    "phoned": phoned,
    "contradicted": rejected_and_then_received,
    "acknowledged": acknowledged,
    "conflict": rejected_with_an_acknowledged_conflict,
}
ENDED = {
    "rejected": lambda desk: desk.settled("invalid"),
    "cancelled": cancelled,
    "not created": lambda desk: desk.decide(desk.case(stored=False), "not_created"),
}


@pytest.mark.parametrize("make", STANDING.values(), ids=STANDING)
def test_a_problem_that_the_provider_may_have_is_not_reported_again(desk, make):
    earlier = make(desk)
    with pytest.raises(AlreadyReported, match=earlier.reference):
        desk.submit(asset=earlier.asset)
    assert Operation.objects.count() == 1


@pytest.mark.parametrize("make", ENDED.values(), ids=ENDED)
def test_a_problem_that_never_arrived_can_be_reported_again(desk, make):
    assert desk.settled(asset=make(desk).asset).state == "confirmed"
    assert desk.sandbox.count() == 1


def test_a_person_may_say_that_it_is_a_separate_problem(desk):
    second = desk.settled(asset=desk.settled().asset, separate_problem=True)
    assert (second.separate_problem, desk.sandbox.count()) == (True, 2)


def test_another_category_is_another_problem(desk):
    desk.settled(asset=desk.settled().asset, category="pothole")
    assert desk.sandbox.count() == 2


def test_the_case_of_a_reference_makes_no_difference(desk):
    with pytest.raises(AlreadyReported):
        desk.submit(asset=f" {desk.submit().asset.lower()} ")


def test_another_organizations_asset_is_another_asset(desk, other_desk):
    assert desk.submit().asset == other_desk.submit().asset


def test_a_confirmed_report_stands_for_thirty_days(desk):
    asset = desk.settled().asset
    desk.time.advance(29 * DAY)
    with pytest.raises(AlreadyReported):
        desk.submit(asset=asset)
    desk.time.advance(2 * DAY)
    assert desk.submit(asset=asset).state == "ready"


def test_an_unknowable_one_stands_for_good(desk):
    asset = unknowable(desk).asset
    desk.time.advance(400 * DAY)
    with pytest.raises(AlreadyReported):
        desk.submit(asset=asset)


def test_a_similar_text_decides_nothing(desk):
    first, second = (desk.submit(description="The lamp is out.") for _ in range(2))
    desk.work()
    assert fresh(first).request_id != fresh(second).request_id
