from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

from intake.places.models import Area, Source
from recovery.authority.admin_scope import BY_ORGANIZATION, ReadOnlyAdmin


class ImportedAdmin(ReadOnlyAdmin):
    """The rows come by import. Here a wrong import can be removed."""

    change_list_template = "admin/imports/importable_list.html"
    list_filter = [BY_ORGANIZATION]

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_view_permission(request)


@admin.register(Source)
class SourceAdmin(ImportedAdmin):
    list_display = ["__str__", "contents", "loaded_at", "organization"]
    actions = None  # they would count sources as "places". Each is deleted from its own page

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django's own would list every address."""
        return [f"{source}: {source.contents}" for source in objs], {}, set(), []


@admin.register(Area)
class AreaAdmin(ImportedAdmin):
    list_display = ["name", "code", "kind", "organization"]
    search_fields = ["name", "code"]

    @admin.display(ordering="is_boundary")
    def kind(self, area: Area) -> str:
        return "Boundary" if area.is_boundary else "Ward"
