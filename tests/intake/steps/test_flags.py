from intake.requests import callers
from intake.steps import flags
from tests.support import acts


def test_an_added_callers_hazard_flags_the_earlier_request(desk):
    request = desk.settled()
    draft = acts.draft_with(desk, asset=request.asset, description="It smells of gas.")
    callers.add_to(access=desk.access(desk.staff), draft_id=draft.pk, earlier=request)
    assert flags.hazards_of(request) == ["Smell of gas"]
