from typing import Any

from django import forms

from recovery.models import Operation


def _text(label: str, hint: str = "") -> forms.CharField:
    """The ledger says what is wrong with an empty or an overlong one."""
    return forms.CharField(required=False, label=label, help_text=hint, widget=forms.Textarea({"rows": 3}))


class ProposalForm(forms.Form):
    reason = _text("Why should it be withdrawn?", "The service is sent these words. Leave out the caller's details.")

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


class DropForm(forms.Form):
    note = _text("Why should it not be withdrawn?")


class ManualForm(forms.Form):
    note = _text("What did you do?", "Say which request, whom you contacted and when, and what they answered.")
