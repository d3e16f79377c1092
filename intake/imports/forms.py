from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from intake.imports import importer, limits
from intake.imports.kinds import Kind
from intake.imports.models import Import
from intake.imports.options import AS_WRITTEN, SWAPPED, BadFile, Options
from intake.imports.tally import field_name

LEAVE_OUT = "-"  # no column is called this: a lone dash reads as a blank name
_JOINABLE = ("reference", "description", "text", "number", "street")
_LABELS = {
    "reference": "Reference (the asset's id)",
    "x": "X or easting",
    "y": "Y or northing",
    "position": "Position in one column",
}


class UploadForm(forms.ModelForm[Import]):
    kind = forms.ChoiceField(
        label="What it holds", initial="assets", choices=[(name, kind.label) for name, kind in importer.KINDS.items()]
    )
    file = forms.FileField(
        help_text="CSV, a workbook (.xlsx, .xls, .ods), GeoJSON, a zipped shapefile, GeoPackage, KML or .osm.pbf, "
        f"of up to {limits.MOST_BYTES // limits.MEGABYTE} MB and {limits.MOST_ROWS:,} rows. "
        f"Places can have {settings.UPLOAD_LIMIT // limits.MEGABYTE} MB here, and more by “streetdesk import”. "
        "You will see a preview before anything changes."
    )

    class Meta:
        model = Import
        fields = ["organization", "kind"]

    def clean_file(self) -> UploadedFile:
        file = self.cleaned_data["file"]
        kind = importer.KINDS.get(self.cleaned_data.get("kind", ""), Kind)
        try:
            limits.check_size(file.size, kind.most_bytes)
        except BadFile as fault:
            raise forms.ValidationError(str(fault)) from None
        return file


class OptionsForm(forms.Form):
    """The command's options, with the file's own sheets and columns to choose from."""

    revision = forms.IntegerField(widget=forms.HiddenInput, min_value=1, max_value=2**31 - 1)
    reference_from_position = forms.BooleanField(
        required=False, label="The register has no ids: make references from the positions"
    )
    prefix = forms.CharField(  # type: ignore[assignment]  # Django moves fields off the class, so nothing clashes
        required=False, max_length=20, help_text="Goes before every reference, to keep two registers' numbers apart."
    )
    crs = forms.CharField(
        required=False,
        max_length=30,
        label="Coordinate system",
        help_text="Only where the file states none, or a wrong one. The British National Grid is EPSG:27700.",
    )
    axes = forms.ChoiceField(
        required=False,
        label="Order of the coordinates",
        choices=[("", "Check it for me"), (AS_WRITTEN, "Right as written"), (SWAPPED, "Swap them")],
    )
    encoding = forms.CharField(
        required=False, max_length=30, help_text="Only where letters look wrong in the preview. An example is cp1250."
    )
    skip_bad_rows = forms.BooleanField(required=False, label="Leave out bad rows and import the others")

    def __init__(self, data: Any, *, upload: Import) -> None:
        super().__init__(data, initial=upload.options | {"revision": upload.revision}, label_suffix="")
        sheets, header = upload.summary.get("sheets", []), upload.summary.get("header", [])
        if len(sheets) > 1:
            self.fields["sheet"] = forms.ChoiceField(
                required=False, label="Sheet or layer", choices=[("", "Automatic"), *_choices(sheets)]
            )
        kind = importer.KINDS[upload.kind]
        for name in {"reference_from_position", "prefix", "crs", "axes"}.difference(kind.extra_options):
            del self.fields[name]
        if upload.summary.get("source", "").startswith("sheet"):
            del self.fields["encoding"]

        self.selects: dict[str, list[str]] = {}
        for field in kind.fields if header else ():
            self._add_selects(field, upload)
        self.order_fields(["sheet", *(name for names in self.selects.values() for name in names)])

    def _add_selects(self, field: str, upload: Import) -> None:
        columns = _choices(upload.summary["header"])
        given = upload.options.get("columns", {}).get(field)
        first, second = f"column_{field}", f"column_{field}_2"
        choices = [("", "Automatic"), (LEAVE_OUT, "Leave it out"), *columns]
        self.fields[first] = forms.ChoiceField(
            required=False, label=_LABELS.get(field, field_name(field).capitalize()), choices=choices
        )
        self.selects[field] = [first]
        if field in _JOINABLE:
            label = f"Join the {field} with"
            self.fields[second] = forms.ChoiceField(required=False, label=label, choices=[("", "Nothing"), *columns])
            self.selects[field].append(second)
        if given is not None:
            self.initial.update(zip(self.selects[field], given or [LEAVE_OUT], strict=False))

    def clean(self) -> None:
        for first, *second in self.selects.values():
            if second and self.cleaned_data.get(second[0]) and self.cleaned_data.get(first) in ("", LEAVE_OUT):
                self.add_error(first, "Choose the first of the two columns to join.")

    def options(self) -> Options:
        given, columns = self.cleaned_data, {}
        for field, selects in self.selects.items():
            if chosen := [given[name] for name in selects if given[name]]:
                columns[field] = [name for name in chosen if name != LEAVE_OUT]
        return Options(columns, **{name: given[name] for name in Options.__annotations__ if name in given})


def _choices(names: list[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]
