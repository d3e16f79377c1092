import pytest

from intake.assistant.engine.embedder import EmbedderLoader
from intake.assistant.suggestions import suggest
from intake.models import Draft


@pytest.fixture(scope="session")
def embedder():
    loaded = EmbedderLoader().get(wait=60)
    if loaded is None:
        pytest.skip("the embedding model cannot be downloaded")
    return loaded


@pytest.fixture
def town(desk, settings):
    """A desk with a few more categories, a small register and an emergency line, and no embedder."""
    settings.EMBEDDER = "off"
    desk.organization.emergency_phone = "01632 960000"
    desk.organization.save()
    for code, name in (("graffiti", "Graffiti"), ("drain", "Blocked drain"), ("tree", "Tree maintenance")):
        desk.organization.categories.create(code=code, name=name)
    for row, street in enumerate(("Mill Road", "Acorn Lane")):
        for number in (13, 14, 15):
            desk.asset(
                reference=f"LP-{row + 1}0{number}",
                description=f"Lamp {number}" + " outside the library" * (number == 14 and row == 0),
                street=street,
                latitude=55.5 + row * 0.01,
                longitude=2.5 + number * 0.001,
            )
    return desk


@pytest.fixture
def ask(town):
    def ask(text, user=None, **options):
        return suggest(access=town.access(user or town.staff), text=text, **options)

    return ask


@pytest.fixture
def draft(town):
    return Draft.objects.create(organization=town.organization, author=town.staff)
