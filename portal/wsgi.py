import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import Any

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")

CHUNK = 64 * 1024
MOST_CHUNKS = 4096

_django = get_wsgi_application()


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    response, length = _django(environ, start_response), environ.get("CONTENT_LENGTH", "")
    return _then_discard(response, environ["wsgi.input"]) if length.isdecimal() and int(length) > CHUNK else response


def _then_discard(response: Any, body: Any) -> Iterator[bytes]:
    """Answers first, then lets the client finish sending. Cut off, it would see a broken pipe and not the refusal."""
    with closing(response):
        yield from response
    with suppress(OSError):
        for _ in range(MOST_CHUNKS):
            if not body.read(CHUNK):
                break
