import socket

import pytest

from portal.local.system import HOST


@pytest.fixture(scope="module")
def closed_port():
    """A port that is ours and refuses every connection."""
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield held.getsockname()[1]
