import pytest

from intake.assistant.embedder import EmbedderLoader


@pytest.fixture(scope="session")
def embedder():
    loaded = EmbedderLoader().get(wait=60)
    if loaded is None:
        pytest.skip("the embedding model cannot be downloaded")
    return loaded
