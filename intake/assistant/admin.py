from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from intake.assistant import hazards
from intake.assistant.models import Assistant, Example, HazardRule, Run
from recovery.authority.admin_scope import (
    BY_ORGANIZATION,
    ReadOnlyAdmin,
    ScopedAdmin,
    managed_organizations,
    reads_callers,
)


@admin.register(HazardRule)
class HazardRuleAdmin(ScopedAdmin):
    fixed_fields = ["organization", "name"]  # a row stands in for the default rule of the same name
    list_display = ["name", "organization", "phrase_count", "is_active"]
    list_filter = [BY_ORGANIZATION, "is_active"]
    search_fields = ["name", "phrases"]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        for organization in managed_organizations(request):
            hazards.list_defaults(organization)
        subtitle = "Deleting a default rule restores its first phrases. To stop using one, untick “active”."
        return super().changelist_view(request, {"subtitle": subtitle, **(extra_context or {})})

    @admin.display(description="phrases")
    def phrase_count(self, rule: HazardRule) -> int:
        return len(rule.lines)


@admin.register(Assistant)
class AssistantAdmin(ScopedAdmin):
    list_display = ["organization", "trained_at", "learned_from", "with_embedder", "starters"]
    readonly_fields = ["trained_at", "learned_from", "with_embedder"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Assistant]:
        return super().get_queryset(request).defer("saved")

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        context = {"show_save_and_add_another": False, "show_delete": False, **(extra_context or {})}
        return super().change_view(request, object_id, form_url, context)

    def save_model(self, request: HttpRequest, obj: Assistant, form: Any, change: bool) -> None:
        obj.save(update_fields=["starters"] if change else None)  # a training may have finished meanwhile


@admin.register(Example)
class ExampleAdmin(ScopedAdmin):
    """Examples come by import. Here a wrong or personal one can be found and deleted."""

    category_field = "category__code"
    list_display = ["__str__", "category", "organization"]
    list_filter = [BY_ORGANIZATION, ("category", admin.RelatedOnlyFieldListFilter)]
    readonly_fields = ["category"]
    search_fields = ["text"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "created_at", "user", "agent", "source", "milliseconds", "note"]
    list_filter = [BY_ORGANIZATION, "source"]
    search_fields = ["=draft__id", "=draft__operation__reference"]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        subtitle = "Search by a request's reference, or a draft's id."
        return super().changelist_view(request, {"subtitle": subtitle, **(extra_context or {})})

    def get_exclude(self, request: HttpRequest, obj: Run | None = None) -> list[str]:
        return [] if obj and reads_callers(request, obj.organization_id) else ["text", "position", "suggestion"]
