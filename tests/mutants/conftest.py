import pytest


@pytest.fixture
def bare(desk):
    """A desk whose provider promises nothing, so that one lost reply makes a case."""
    desk.use_contract({})
    return desk
