from intake.suggestions import learning
from intake.suggestions.models import Example


def test_history_and_confirmed_requests_are_learned(desk, settings):
    settings.EMBEDDER = "off"
    Example.objects.create(
        organization=desk.organization, category=desk.organization.categories.get(code="pothole"), text="a crater"
    )
    desk.settled()
    desk.submit()
    assert learning.due() == [desk.organization]
    assert learning.retrain(desk.organization).learned_from == 2
    assert learning.due() == []
