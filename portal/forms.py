"""Renders Django's forms in the design system's markup."""

from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

_CLASSES = {
    "textarea": "govuk-textarea",
    "select": "govuk-select",
    "file": "govuk-file-upload",
    "checkbox": "govuk-checkboxes__input",
    "checkboxselectmultiple": "govuk-checkboxes__input",
    "radioselect": "govuk-radios__input",
}


class StyledField(forms.BoundField):
    def build_widget_attrs(self, attrs: dict[str, Any], widget: forms.Widget | None = None) -> dict[str, Any]:
        attrs = super().build_widget_attrs(attrs, widget)
        style = _CLASSES.get(self.widget_type, "govuk-input")
        own = (widget or self.field.widget).attrs.get("class", "")
        attrs["class"] = f"{style} {f'{style}--error' if self.errors else ''} {own}".strip()
        return attrs


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
    bound_field_class = StyledField
