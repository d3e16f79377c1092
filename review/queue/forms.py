import uuid
from typing import Any

from django import forms

from recovery import queries
from recovery.authority.access import Access, holders
from recovery.authority.models import Role
from recovery.rules.reasons import Reason
from recovery.rules.review_options import Decision
from recovery.rules.states import Action
from review.forms import DECISIONS, Form, note_field
from review.queue import queue
from review.queue.rechecks import MOST_CASES

ANY = ("", "Any")


def _filter(label: str, choices: Any = ()) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[ANY, *choices])


class QueueFilter(Form):
    q = forms.CharField(label="Any reference", required=False, max_length=200, widget=forms.SearchInput)
    reason = _filter("Reason")
    provider = _filter("Provider")
    action = _filter("Action", [(action.value, action.label) for action in Action])
    unit = _filter("Unit")
    owner = _filter("Owner")
    age = _filter(
        "Waiting for", zip(queue.AGES, ["Over 15 minutes", "Over 1 hour", "Over 4 hours", "Over a day"], strict=True)
    )
    show = forms.ChoiceField(
        required=False,
        choices=[(name, name) for name in ("open", "receipt", "overdue", "snoozed")],
        widget=forms.HiddenInput,
    )
    outage = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1, widget=forms.HiddenInput)

    def __init__(self, data: Any, *, access: Access) -> None:
        super().__init__(data)
        organization = access.organization
        held_for = set(queries.cases(access).order_by().values_list("held_reason", flat=True).distinct())
        reasons = [reason for reason in Reason if reason in held_for or reason == data.get("reason")]
        reviewers = holders(organization, Role.REVIEWER).values_list("username", flat=True)
        choices = {
            "reason": [(reason.value, reason.replace("_", " ").capitalize()) for reason in reasons],
            "provider": organization.providers.values_list("name", "name"),
            "unit": organization.units.values_list("code", "name"),
            "owner": [(queue.DUTY, organization.duty_role), *((f"@{name}", name) for name in reviewers)],
        }
        for name, options in choices.items():
            self.fields[name] = _filter(str(self.fields[name].label), options)

    def clean(self) -> None:
        if self.cleaned_data.get("q"):  # a search covers every case, whichever view it was typed in
            self.cleaned_data |= {"show": "", "outage": None}


class GroupDecisionForm(Form):
    decision = forms.TypedChoiceField(choices=DECISIONS, coerce=Decision)
    seen = forms.CharField()
    note = note_field()
    done = forms.IntegerField(required=False, min_value=0, max_value=MOST_CASES)  # in the rounds before this one

    def clean_seen(self) -> dict[uuid.UUID, int]:
        try:
            pairs = (pair.split(":") for pair in self.cleaned_data["seen"].split())
            return {uuid.UUID(case): int(revision) for case, revision in pairs}
        except ValueError:
            raise forms.ValidationError("The list of cases is damaged. Reload the page.") from None
