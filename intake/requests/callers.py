"""The callers of a submitted request: adding one, and forgetting one."""

import uuid

from django.db import transaction

from intake.drafts import drafts
from intake.drafts.first_steps import confirm_to
from intake.models import Caller
from recovery import ledger, lineage
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.errors import NotAllowedNow
from recovery.models import Operation, Payload
from recovery.rules.states import Action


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


def forget(caller: Caller) -> list[Operation]:
    """Stop the caller's unsent e-mails and erase their address. Returns those that must keep it until settled."""
    if not (caller.operation and caller.email):
        return []
    requests = lineage.on_from(lineage.back_from(caller.operation)[-1])
    kept = []
    for step in Operation.objects.filter(parent__in=requests, action=Action.EMAIL).select_related("payload"):
        if step.content.get("to", "").casefold() == caller.email.strip().casefold():
            stopped = ledger.stop_email(operation=step)
            if stopped.is_unresolved:
                kept.append(stopped)
            else:
                Payload.objects.filter(operation=step).delete()
    return kept
