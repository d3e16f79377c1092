import pytest


@pytest.fixture(autouse=True)
def _own_files(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.getbasetemp() / "files"


@pytest.fixture
def bare(desk):
    """A desk whose provider promises nothing, so that one lost reply makes a case."""
    desk.use_contract({})
    return desk
