import uuid
from datetime import date
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator

from recovery import queries
from recovery.authority.access import Access, holders
from recovery.authority.models import Role
from recovery.rules.decisions import Decision
from recovery.rules.reasons import Reason
from recovery.rules.states import Action
from review import queue

ANY = ("", "Any")
DECISIONS = [(decision.value, decision.value) for decision in Decision]


class Form(forms.Form):
    use_required_attribute = False  # our messages say more than a browser's


def note_field(label: str = "Note", hint: str = "") -> forms.CharField:
    """The ledger checks it. hx-preserve keeps it while the page around it is refreshed."""
    widget = forms.Textarea({"rows": 2, "hx-preserve": "true"})
    return forms.CharField(label=label, help_text=hint, required=False, widget=widget)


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


class DecisionForm(Form):
    revision = forms.IntegerField()
    decision = forms.TypedChoiceField(
        choices=DECISIONS, coerce=Decision, error_messages={"required": "Choose a decision."}
    )
    request_id = forms.CharField(
        label="Request number, to confirm",
        help_text="It is checked with the service, where the service allows that.",
        required=False,
        widget=forms.TextInput({"class": "govuk-input--width-20", "hx-preserve": "true", "autocomplete": "off"}),
    )
    note = note_field(hint="What you checked, and with whom. It stays in the record for good.")
    separate_problem = forms.BooleanField(label="The later report is a separate problem", required=False)


class NoteForm(Form):
    note = note_field("Add a note")


class AssignForm(Form):
    owner = forms.ModelChoiceField(User.objects.all(), required=False)


class SnoozeForm(Form):
    hours = forms.IntegerField(min_value=0, max_value=24 * 7)


class GroupDecisionForm(Form):
    decision = forms.TypedChoiceField(choices=DECISIONS, coerce=Decision)
    seen = forms.CharField()
    note = note_field()

    def clean_seen(self) -> dict[uuid.UUID, int]:
        try:
            pairs = (pair.split(":") for pair in self.cleaned_data["seen"].split())
            return {uuid.UUID(case): int(revision) for case, revision in pairs}
        except ValueError:
            raise forms.ValidationError("The list of cases is damaged. Reload the page.") from None


class SwitchForm(Form):
    on = forms.BooleanField(required=False)
    note = note_field("Reason")


def _day(label: str) -> forms.DateField:
    earliest, latest = MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 1, 1))
    return forms.DateField(label=label, validators=[earliest, latest], widget=forms.DateInput({"type": "date"}))


class PeriodForm(Form):
    first = _day("From")
    last = _day("To")

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first"), self.cleaned_data.get("last")
        if first and last and last < first:
            self.add_error("last", "The last day cannot come before the first.")


class VersionForm(Form):
    note = note_field("Why does the correction still apply?")
    revision = forms.IntegerField(widget=forms.HiddenInput)
    version = forms.IntegerField(min_value=0, max_value=2**31 - 1, widget=forms.HiddenInput)
