import json

import pytest

from tests.support.routes.compatibility import PROMISED, breaking_changes, current


def test_the_api_still_serves_every_client_of_the_released_document():
    assert list(breaking_changes(json.loads(PROMISED.read_text()), current())) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda paths, _: paths.pop("/api/v1/cases"), "GET /api/v1/cases is gone"),
        (lambda paths, _: paths["/api/v1/requests"]["post"]["responses"].pop("202"), "no longer answers 202"),
        (lambda paths, _: paths["/api/v1/assets"]["get"]["parameters"][0].update(required=True), "now required"),
        (lambda paths, _: paths["/api/v1/assets"]["get"]["parameters"][0]["schema"].update(maximum=9), "tighter"),
        (lambda _, types: types["OperationOut"]["properties"].pop("reference"), "reference is gone"),
        (lambda _, types: types["OperationOut"]["required"].remove("state"), "no longer always there"),
        (lambda _, types: types["AssetOut"]["properties"]["reference"].update(type="integer"), "changed type"),
        (lambda _, types: types["SubmitIn"]["required"].append("separate_problem"), "now required"),
        (lambda _, types: types["Decision"]["enum"].remove("confirm"), "lost a value"),
        (lambda _, types: types["OperationOut"]["properties"].update(more={"type": "string"}), None),
        (lambda _, types: types["SubmitIn"]["required"].clear(), None),
        (lambda _, types: types["Decision"]["enum"].append("more"), None),
    ],
)
def test_the_comparison_tells_a_break_from_an_addition(change, said):
    changed = current()
    change(changed["paths"], changed["components"]["schemas"])
    found = list(breaking_changes(current(), changed))
    assert any(said in one for one in found) if said else found == []
