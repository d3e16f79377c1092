"""The data for the fragment templates/withdrawals/panel.html."""

from typing import Any

from django import template

from recovery.ledger.withdrawals import obstacle_to_withdrawing
from recovery.models import Operation
from recovery.rules import steps
from recovery.rules.reasons import Reason
from recovery.rules.states import Action
from review.cases import consequences

register = template.Library()


@register.simple_tag
def withdrawals_of(operation: Operation) -> dict[str, Any]:
    offered = steps.offered(operation.provider.terms, Action.WITHDRAW)
    awaits_acknowledgement = operation.held_reason == Reason.WITHDRAWN
    is_gone = operation.withdrawn_at or operation.nothing_created or operation.absence_proven
    return {
        "proposals": list(operation.proposals.select_related("proposer", "decided_by", "withdrawal")),
        "by_hand": list(operation.events.filter(reason=Reason.WITHDRAWN_BY_HAND).select_related("actor")),
        "offered": offered,
        "can_propose": offered and not obstacle_to_withdrawing(operation),
        "can_record": operation.may_have_landed and not (is_gone or operation.number_wrong),
        "is_advised": operation.held_reason in (Reason.SECOND_REQUEST, Reason.CREATED_DESPITE_CANCEL),
        "remains": consequences.left_standing(operation) + consequences.not_undone(operation)
        if awaits_acknowledgement
        else [],
    }
