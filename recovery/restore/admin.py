from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from recovery.authority.admin_scope import ReadOnlyAdmin, managed_organizations
from recovery.authority.models import Organization
from recovery.errors import Refusal
from recovery.ledger import fences
from recovery.ledger.notes import NOTE_LIMIT
from recovery.models.fence import Fence
from recovery.restore import reconciliation


class LiftForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput)
    note = forms.CharField(
        label="What you checked",
        max_length=NOTE_LIMIT,
        widget=forms.Textarea({"rows": 4, "cols": 34}),
        error_messages={"required": "Write what you checked."},
    )
    anyway = forms.BooleanField(label="Lift it although a provider's records have not been read", required=False)


@admin.register(Fence)
class FenceAdmin(ReadOnlyAdmin):
    """One page. An admin reads their own organizations' part; the fence is shared, so only an admin of all lifts it."""

    def get_urls(self) -> list[Any]:
        return [url for url in super().get_urls() if url.name == "restore_fence_changelist"]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        managed = managed_organizations(request)
        may_lift = not Organization.objects.exclude(pk__in=managed).exists()
        if not self.has_view_permission(request) or (request.method == "POST" and not may_lift):
            raise PermissionDenied
        fences.notice_move()
        form = LiftForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            try:
                reconciliation.lift(actor=request.user, **form.cleaned_data)  # type: ignore[arg-type]
            except Refusal as refusal:
                form.add_error(None, str(refusal))
            else:
                self.message_user(request, "The fence is lifted. Held requests stay with the reviewers.")
                return redirect(request.path)
        context = {
            "title": "Fence",
            "opts": self.opts,
            "reconciliation": reconciliation.current(managed),
            "lifted": Fence.objects.exclude(lifted_at=None).select_related("lifted_by")[:20],
            "may_lift": may_lift,
            "form": form,
        }
        return TemplateResponse(request, "restore/fence.html", self.admin_site.each_context(request) | context)
