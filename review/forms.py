from django import forms
from django.contrib.auth.models import User

from recovery.rules.review_options import Decision


class Form(forms.Form):
    use_required_attribute = False  # our messages say more than a browser's


def note_field(label: str = "Note", hint: str = "") -> forms.CharField:
    """The ledger checks it. hx-preserve keeps it while the page around it is refreshed."""
    widget = forms.Textarea({"rows": 2, "hx-preserve": "true"})
    return forms.CharField(label=label, help_text=hint, required=False, widget=widget)


class NoteForm(Form):
    note = note_field("Add a note")


DECISIONS = [(decision.value, decision.value) for decision in Decision]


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
    unchecked = forms.BooleanField(
        label="Confirm unchecked",
        help_text="Staff will read that the number is unchecked. Streetdesk checks it as soon as it can.",
        required=False,
    )
    note = note_field(hint="What you checked, and with whom. It stays in the record for good.")
    separate_problem = forms.BooleanField(label="The later report is a separate problem", required=False)


class AssignForm(Form):
    owner = forms.ModelChoiceField(User.objects.all(), required=False)
    seen = forms.IntegerField(required=False)


class SnoozeForm(Form):
    hours = forms.IntegerField(min_value=0, max_value=24 * 7)


class VersionForm(Form):
    note = note_field("Why does the correction still apply?")
    revision = forms.IntegerField(widget=forms.HiddenInput)
    version = forms.IntegerField(min_value=0, max_value=2**31 - 1, widget=forms.HiddenInput)
