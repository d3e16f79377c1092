import pytest

from tests.support.routes.world import World


@pytest.fixture
def world(desk, other_desk, settings):
    settings.PAGES_PER_MINUTE = 10**6
    settings.METRICS_TOKENS = ["a token that no visitor has"]
    settings.EMBEDDER = "off"
    return World(desk, other_desk)
