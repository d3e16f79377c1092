from django.contrib import admin

from recovery.authority.admin_scope import BY_ORGANIZATION, ReadOnlyAdmin
from recovery.models import Operation


@admin.register(Operation)
class OperationAdmin(ReadOnlyAdmin):
    """States only. What a request says, and its evidence, need a grant and are read in the portal."""

    list_display = ["reference", "organization", "state", "held_reason", "request_id", "created_at"]
    fields = ["id", "reference", "organization", "state", "held_reason", "request_id", "asset", "category", "contract"]
    list_filter = [BY_ORGANIZATION]
    search_fields = ["=reference", "=request_id"]
    ordering = ["-created_at"]
    show_full_result_count = False
