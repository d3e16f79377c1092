"""Who rang about a draft. None of it reaches the provider or the ledger."""

import uuid
from typing import NamedTuple

from django.db import transaction

from intake.drafts import drafts
from intake.models import Caller, Draft
from recovery.authority.access import Access
from recovery.errors import Invalid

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
