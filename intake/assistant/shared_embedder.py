"""This process's embedder, as the settings have it."""

import functools
from pathlib import Path

from django.conf import settings

from intake.assistant.engine.embedder import Embedder, EmbedderLoader

OFF = "off"


def embedder(*, wait: float, quietly: bool = False) -> Embedder | None:
    return None if settings.EMBEDDER == OFF else _loader(settings.EMBEDDER).get(wait, quietly=quietly)


@functools.cache
def _loader(folder: str) -> EmbedderLoader:
    return EmbedderLoader(Path(folder) if folder else None)
