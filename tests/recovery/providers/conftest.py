import pytest

from tests.recovery.providers.services import open311_terms, scripted_server, use_open311


@pytest.fixture(params=["json", "xml"])
def town(request, desk):
    """The desk, with the sandbox as an Open311 provider that speaks one format only."""
    desk.sandbox.configure(open311_format=request.param)
    desk.format = request.param
    use_open311(desk, format=request.param)
    return desk


@pytest.fixture
def server(desk):
    """The desk's provider, in Open311 and JSON, with replies that the test writes."""
    with scripted_server() as running:
        desk.use_terms(open311_terms(running.url))
        yield running
