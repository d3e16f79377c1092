from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import SimpleLazyObject

from recovery import queries
from recovery.authority import web
from recovery.ledger import fence_status


class Link(NamedTuple):
    name: str
    url: str


def frame(request: HttpRequest) -> dict[str, Any]:
    """What the header and the banners of every page need. A fragment that shows neither pays for neither."""

    def stoppages() -> list[queries.Stoppage]:
        access = web.find_access(request)
        return queries.stoppages(access.organization) if access else []

    return {
        "access": lambda: web.find_access(request),
        "organizations": SimpleLazyObject(lambda: web.organizations(request)),
        "navigation": SimpleLazyObject(lambda: _navigation(request)),
        "stoppages": SimpleLazyObject(stoppages),
        "fenced": lambda: web.find_access(request) is not None and fence_status.is_fenced(),
    }


def _navigation(request: HttpRequest) -> list[Link]:
    access, links = web.find_access(request), []
    if access and access.is_staff:
        links += [Link("Report a problem", reverse("home")), Link("Requests", reverse("requests"))]
    if access and access.is_reviewer:
        links += [
            Link("Cases", reverse("review:queue")),
            Link("Providers", reverse("review:providers")),
            Link("Audit", reverse("audit")),
            Link("Reports", reverse("review:reports")),
        ]
    if (access and access.is_admin) or (hasattr(request, "user") and request.user.is_superuser):
        links.append(Link("Admin", reverse("admin:index")))
    if settings.SANDBOX_URL:
        links.append(Link("Sandbox", settings.SANDBOX_URL))
    return links
