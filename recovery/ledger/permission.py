"""Who may act on an operation. The ledger checks for itself, whatever a view has checked."""

from recovery.authority.access import Access
from recovery.authority.models import Grant, Role, Scope
from recovery.errors import Forbidden
from recovery.models import Operation


def require_staff(access: Access, operation: Operation, category: str = "") -> Grant:
    _require_ours(access, operation)
    category = category or operation.category
    return access.require_grant(Role.STAFF, Scope.SUBMIT, unit=operation.unit.code, category=category)


def require_reviewer(access: Access, operation: Operation) -> Grant:
    _require_ours(access, operation)
    return access.require_grant(Role.REVIEWER, Scope.REVIEW, unit=operation.unit.code, category=operation.category)


def _require_ours(access: Access, operation: Operation) -> None:
    if operation.organization_id != access.organization.pk:
        raise Forbidden("This request belongs to another organization.")
