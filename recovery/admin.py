from typing import Any

from django.contrib import admin
from django.db.models import ForeignKey
from django.http import HttpRequest

from recovery.authority.scoping import BY_ORGANIZATION, ReadOnlyAdmin, ScopedAdmin, managed_organizations
from recovery.models import Operation, Provider, Route


@admin.register(Operation)
class OperationAdmin(ReadOnlyAdmin):
    """States only. What a request says, and its evidence, need a grant and are read in the portal."""

    list_display = ["reference", "organization", "state", "held_reason", "request_id", "created_at"]
    fields = ["id", "reference", "organization", "state", "held_reason", "request_id", "asset", "category", "contract"]
    list_filter = [BY_ORGANIZATION]
    search_fields = ["=reference", "=request_id"]
    ordering = ["-created_at"]
    show_full_result_count = False


@admin.register(Route)
class RouteAdmin(ScopedAdmin):
    list_display = ["organization", "category", "provider"]
    list_filter = [BY_ORGANIZATION]

    def formfield_for_foreignkey(self, db_field: "ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "provider":
            kwargs["queryset"] = Provider.objects.filter(organizations__in=managed_organizations(request)).distinct()
        return super().formfield_for_foreignkey(db_field, request, **kwargs)
