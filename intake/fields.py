"""Form fields whose errors name them. An error summary, or the API, shows a message away from its field."""

from typing import Any

from django import forms


class Named(forms.Field):
    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except forms.ValidationError as error:
            message = " ".join(error.messages)
            raise forms.ValidationError(f"{self.label}: {message}" if self.label else message) from None


class CharField(Named, forms.CharField):
    pass


class ChoiceField(Named, forms.ChoiceField):
    pass


class DateTimeField(Named, forms.DateTimeField):
    pass


class DecimalField(Named, forms.DecimalField):
    pass


class MultipleChoiceField(Named, forms.MultipleChoiceField):
    pass
