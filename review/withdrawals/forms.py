from typing import Any

from django import forms

from recovery.models import Operation
from review.forms import Form, note_field


class ProposalForm(Form):
    reason = note_field(
        "Why should it be withdrawn?", "The service is sent these words. Leave out the caller's details."
    )

    def __init__(self, data: Any, *, operation: Operation) -> None:
        super().__init__(data)
        standing = operation.standing_ids
        names = [(one, f"{one}, which staff were given" if one == operation.request_id else one) for one in standing]
        self.fields["request_id"] = forms.ChoiceField(
            label="Which request should be withdrawn?",
            choices=names,
            initial=standing[-1] if 0 < len(standing) <= 2 else None,
            widget=forms.RadioSelect if len(standing) > 1 else forms.HiddenInput,
            error_messages={"required": "Choose the request to withdraw."},
        )
        self.order_fields(["request_id"])


class DropForm(Form):
    note = note_field("Why should it not be withdrawn?")


class ManualForm(Form):
    note = note_field("What did you do?", "Say which request, whom you contacted and when, and what they answered.")
