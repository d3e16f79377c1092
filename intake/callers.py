"""Who rang about a report. None of it reaches the provider or the ledger."""

import uuid
from typing import NamedTuple

from django.db import transaction

from intake import drafts
from intake.models import Caller, Draft
from intake.steps.submitting import confirm_to
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.errors import Invalid, NotAllowedNow
from recovery.models import Operation

FIELD_LIMIT = 1000  # above what the form accepts, so that a mistake can be kept and corrected


class Details(NamedTuple):
    name: str = ""
    phone: str = ""
    email: str = ""
    wants_email: bool = False


def details_of(draft: Draft) -> Details:
    return Details(*Caller.objects.filter(draft=draft).values_list(*Details._fields).first() or ())


@transaction.atomic
def save(*, access: Access, draft_id: uuid.UUID, details: Details) -> Draft:
    """A change is a new revision, as the e-mail to the caller is part of what is checked and approved."""
    draft = drafts.locked(access, draft_id)
    if max(map(len, details[:3])) > FIELD_LIMIT:
        raise Invalid({"caller": f"Each of the caller's details can have {FIELD_LIMIT:,} characters at most."})
    if details == details_of(draft):
        return draft
    drafts.require_open(draft)
    if details == Details():
        Caller.objects.filter(draft=draft).delete()
    else:
        Caller.objects.update_or_create(draft=draft, organization=draft.organization, defaults=details._asdict())
    drafts.revise(draft)
    return draft


@transaction.atomic
def add_to(*, access: Access, draft_id: uuid.UUID, earlier: Operation) -> Caller:
    """Ends the draft, and notes its caller on the earlier report. All that may be sent is the caller's e-mail."""
    draft = drafts.discard(access=access, draft_id=draft_id)
    caller, _ = Caller.objects.get_or_create(draft=draft, organization=draft.organization)
    if caller.operation_id not in (None, earlier.pk):
        raise NotAllowedNow("This caller was added to another report already.")
    caller.operation = earlier
    caller.save()
    if may_email(access, earlier):
        confirm_to(access=access, operation=earlier, caller=caller)
    return caller


def may_email(access: Access, request: Operation) -> bool:
    """The e-mail is a step of the request, which may be another unit's."""
    return access.grant_for(Role.STAFF, unit=request.unit.code, category=request.category) is not None
