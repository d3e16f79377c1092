from django import forms


class Form(forms.Form):
    use_required_attribute = False  # our messages say more than a browser's


def note_field(label: str = "Note", hint: str = "") -> forms.CharField:
    """The ledger checks it. hx-preserve keeps it while the page around it is refreshed."""
    widget = forms.Textarea({"rows": 2, "hx-preserve": "true"})
    return forms.CharField(label=label, help_text=hint, required=False, widget=widget)


class NoteForm(Form):
    note = note_field("Add a note")
