"""A request can be corrected after its asset is retired or its category is switched off."""

import pytest

from intake.models import Asset, Category
from recovery.errors import Invalid
from tests.support import acts
from tests.support.pages import correction_form


@pytest.mark.parametrize("model", [Asset, Category])
def test_the_description_can_still_be_corrected(desk, model):
    request, client = desk.settled(), desk.browser(desk.staff)
    model.objects.update(is_active=False)
    address, data = correction_form(client, request)
    assert client.post(address, data | {"description": "It has fallen."}).status_code == 302
    desk.run()
    [amendment] = acts.at_provider(desk, request).amendments
    assert set(amendment.payload) == {"operation_id", "organization", "description"}


def test_a_retired_assets_place_does_not_follow_the_request_to_another_asset(desk):
    request = desk.settled(asset=desk.asset(latitude=52, longitude=0).reference)
    Asset.objects.update(is_active=False)
    correction = acts.correct(desk, request, asset=desk.asset(street="Quince Lane").reference)
    assert correction.content["location"] == {"address": "Quince Lane"}


def test_a_request_cannot_be_moved_to_what_is_out_of_use(desk):
    request = desk.settled()
    Category.objects.update(is_active=False)
    with pytest.raises(Invalid) as refusal:
        acts.correct(desk, request, asset=desk.asset(is_active=False).reference, category="pothole")
    assert set(refusal.value.faults) == {"asset", "category"}
