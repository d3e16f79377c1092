import pytest


@pytest.fixture
def clerk(desk):
    return desk.browser(desk.staff)


@pytest.fixture
def reviewer(desk):
    return desk.browser(desk.reviewer)
