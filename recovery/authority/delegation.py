"""How far an organization's admin may go: never past their own grants. A superuser has no such limit."""

from collections.abc import Iterable

from django.http import HttpRequest

from recovery.authority import web
from recovery.authority.admin_scope import is_superuser
from recovery.authority.models import Grant, Role


def manages(request: HttpRequest, grants: Iterable[Grant]) -> bool:
    """Whether these lie within the admin's own units and categories. That is enough to revoke them."""
    return is_superuser(request) or all(_containing(request, Role.ADMIN, grant) for grant in grants)


def why_not_give(request: HttpRequest, grant: Grant) -> str | None:
    if is_superuser(request):
        return None
    if not manages(request, [grant]):
        return "This goes beyond the units and categories that you are an admin of."
    held = _containing(request, grant.role, grant)
    if not held:
        return f"You cannot grant more than you hold, and you do not hold the role “{grant.role}” for {grant.reach}."
    ends = [own.expires_at for own in held if own.expires_at]
    if len(ends) == len(held) and (grant.expires_at is None or grant.expires_at > max(ends)):
        return f"You cannot grant this role for longer than you hold it, which is until {max(ends):%Y-%m-%d %H:%M} UTC."
    return None


def holds(request: HttpRequest, grants: Iterable[Grant]) -> bool:
    """Whether acting as the holder of these would gain the admin nothing."""
    return not any(why_not_give(request, grant) for grant in grants)


def _containing(request: HttpRequest, role: str, grant: Grant) -> list[Grant]:
    return [own for own in web.grants(request) if own.role == role and own.contains(grant)]
