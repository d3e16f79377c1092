"""The steps that go with a submission: one for each photo, and one for the caller's e-mail."""

from dataclasses import replace

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from intake.models import Caller, Draft
from recovery import ledger
from recovery.authority.access import Access
from recovery.errors import Invalid
from recovery.models import Operation
from recovery.providers import mail
from recovery.rules import payload, steps
from recovery.rules.states import Action


def add_steps(*, access: Access, draft: Draft) -> list[Operation]:
    """In the transaction that submits the draft, so that the request is never seen without them."""
    request = draft.operation
    assert request is not None
    photos = draft.photos.all() if steps.offered(request.terms, Action.ATTACH) else []
    wanted = [ledger.Step(payload.step_id(request.id, one.name), Action.ATTACH, one.outline) for one in photos]
    if caller := Caller.objects.filter(draft=draft).first():
        wanted += _confirming(request, caller)
    wanted = [replace(step, with_request=True) for step in wanted]
    return ledger.add_steps(access=access, request=request, steps=wanted) if wanted else []


def confirm_to(*, access: Access, operation: Operation, caller: Caller) -> list[Operation]:
    """For a caller who is added to an earlier request. One address gets one e-mail for it."""
    wanted = _confirming(operation, caller)
    return ledger.add_steps(access=access, request=operation, steps=wanted) if wanted else []


def _confirming(request: Operation, caller: Caller) -> list[ledger.Step]:
    address = caller.email.strip()
    if request.withdrawn_at or not (caller.wants_email and address and mail.is_set_up()):
        return []
    try:
        validate_email(address)
    except ValidationError:
        raise Invalid({"email": "The caller's e-mail address is not valid. Correct it, or leave it out."}) from None
    sent = request.steps.filter(action=Action.EMAIL).select_related("payload")
    if any(step.content.get("to", "").casefold() == address.casefold() for step in sent):
        return []
    content = {"to": address, "organization_name": request.organization.name}
    return [ledger.Step(payload.step_id(request.id, f"caller-{caller.pk}"), Action.EMAIL, content)]
