import pytest

from tests.routes.world import World


@pytest.fixture
def world(desk, other_desk, settings, tmp_path):
    settings.PAGES_PER_MINUTE = 10**6
    settings.METRICS_TOKENS = ["a token that no visitor has"]
    settings.EMBEDDER = "off"
    settings.MEDIA_ROOT = tmp_path
    return World(desk, other_desk)
