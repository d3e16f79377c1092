"""What the staff pages and the console share."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from recovery.errors import Invalid, Refusal


def fingerprint(*shown: object) -> str:
    return f"{zlib.crc32(repr(shown).encode()):08x}"


def is_poll(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers and "seen" in request.GET


def live(request: HttpRequest, page: str, part: str, context: dict[str, Any], *, version: str) -> HttpResponse:
    """The whole page, or for its poll the part that changes. An unchanged part is not sent, so nothing moves."""
    context = context | {"version": version}
    if not is_poll(request):
        return render(request, page, context)
    return HttpResponse(status=204) if request.GET["seen"] == version else render(request, part, context)


@contextmanager
def refusals_in(form: BaseForm) -> Iterator[None]:
    """Shows a refusal on the form, beside its field where it has one, so that nothing typed is lost."""
    try:
        yield
    except Invalid as invalid:
        for name, message in invalid.faults.items():
            if name not in form.errors:
                form.add_error(name if name in form.fields else None, message)
    except Refusal as refusal:
        form.add_error(None, str(refusal))
