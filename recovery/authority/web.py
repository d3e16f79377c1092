"""Finds the access of a person who is signed in, for pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from recovery.authority.access import NO_GRANTS, Access, current_grants
from recovery.authority.models import Grant, Organization, Role, Scope
from recovery.errors import Forbidden

View = Callable[..., HttpResponseBase]
_CHOICE = "organization"


def find_access(request: HttpRequest) -> Access | None:
    """In the organization that they chose, or else their first."""
    mine = organizations(request)
    if not mine or not isinstance(request.user, User):
        return None
    organization = next((one for one in mine if one.slug == request.session.get(_CHOICE)), mine[0])
    held = tuple(grant for grant in grants(request) if grant.organization_id == organization.pk)
    return Access(request.user, organization, held)


def organizations(request: HttpRequest) -> list[Organization]:
    return list(dict.fromkeys(grant.organization for grant in grants(request)))


def page(role: Role | None = None) -> Callable[[View], View]:
    """Makes `view(request, access, …)` a page for people who hold this role, or any role."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                # HTMX would follow a redirect, and put the sign-in page in place of what is being typed.
                is_fragment = "HX-Request" in request.headers
                return HttpResponse(status=401) if is_fragment else redirect_to_login(request.get_full_path())
            access = find_access(request)
            if access is None:
                raise Forbidden(NO_GRANTS)
            if role:
                access.require(role, Scope.READ)
            return view(request, access, *args, **kwargs)

        return guarded

    return decorate


@require_POST
@login_required
def switch_organization(request: HttpRequest) -> HttpResponse:
    for organization in organizations(request):
        if organization.slug == request.POST.get("organization"):
            request.session[_CHOICE] = organization.slug
    return redirect("/")


def grants(request: HttpRequest) -> list[Grant]:
    """Read once for each request, and never kept beyond it."""
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return []
    if "_grants" not in vars(request):
        vars(request)["_grants"] = list(current_grants().filter(user=user).select_related("organization"))
    return vars(request)["_grants"]
