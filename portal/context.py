from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from recovery import queries
from recovery.authority import web


def frame(request: HttpRequest) -> dict[str, Any]:
    """What the header and the banners of every page need. A fragment that shows neither pays for neither."""

    def stoppages() -> list[queries.Stoppage]:
        access = web.find_access(request)
        return queries.stoppages(access.organization) if access else []

    return {
        "access": lambda: web.find_access(request),
        "organizations": SimpleLazyObject(lambda: web.organizations(request)),
        "stoppages": SimpleLazyObject(stoppages),
        "sandbox_url": settings.SANDBOX_URL,
    }
