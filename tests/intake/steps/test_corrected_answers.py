"""A correction's answers read as they did on the form."""

from intake.models import Category
from tests.support import acts
from tests.support.pages import poll, words


def test_answers_are_shown_by_their_names(desk):
    question = {"code": "lane", "label": "Lanes", "datatype": "multivaluelist", "values": {"l": "Left", "r": "Right"}}
    Category.objects.filter(code="pothole").update(attributes=[question])
    request, client = desk.settled(), desk.browser(desk.staff)
    desk.run(acts.correct(desk, request, category="pothole", attributes={"lane": ["l"]}))
    first = client.get(f"/requests/{request.pk}/")
    correction = desk.run(acts.correct(desk, request, attributes={"lane": ["l", "r"]}))
    for page in (client.get(f"/requests/{request.pk}/"), poll(client, first)):
        steps, corrected = words(page).split("As corrected")
        assert "Lanes Left, Right" in steps
        assert "Lanes Left, Right" in corrected
    assert "Lanes Left, Right" in words(desk.browser(desk.reviewer).get(f"/review/cases/{correction.pk}/"))
