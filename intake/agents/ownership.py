"""The drafts and operations that an agent may see: its holder's own, within its token's units and categories."""

import uuid
from contextlib import suppress

from django.db.models import QuerySet

from intake.models import Draft
from recovery import queries
from recovery.authority.access import Access
from recovery.authority.models import Scope
from recovery.errors import Refusal
from recovery.models import Operation
from recovery.rules.states import Action


class UnknownHandle(Refusal):
    def __init__(self) -> None:
        super().__init__("You have nothing with that handle. list_my_unresolved_requests gives the ones that you have.")


def agents_drafts(access: Access) -> QuerySet[Draft]:
    """Whichever of the holder's agents wrote them, for whichever unit."""
    return access.organization.drafts.filter(author=access.user).exclude(agent="")


def visible_drafts(access: Access) -> QuerySet[Draft]:
    """Never what the holder is typing in the portal."""
    access.require_member(Scope.READ)
    return Draft.of(access).exclude(agent="")


def operations(access: Access) -> QuerySet[Operation]:
    """Requests only. Corrections, photos and withdrawals are people's business."""
    found = queries.operations(access).filter(author=access.user, action=Action.CREATE)
    return found.select_related("draft", "payload", "unit")


def draft(access: Access, draft_id: str) -> Draft:
    with suppress(ValueError, Draft.DoesNotExist):
        return visible_drafts(access).get(pk=uuid.UUID(draft_id.strip()))
    raise UnknownHandle


def find(access: Access, handle: str) -> Operation | Draft:
    """A request by its reference, or by its draft's id. The draft, while it has led to no request."""
    if operation := operations(access).filter(reference=queries.as_reference(handle)).first():
        return operation
    found = draft(access, handle)
    return found.operation or found
