"""Grants, and their history."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import dateformat, timezone

from portal.admin import codes, validity
from portal.admin.stale_forms import FreshForm
from recovery.authority import delegation
from recovery.authority.admin_scope import BY_ORGANIZATION, DelegatedAdmin, ReadOnlyAdmin, is_superuser
from recovery.authority.models import Grant, GrantRevision

import_module("django.contrib.auth.admin")  # registers it, if admin has not yet looked for pages
admin.site.unregister(Group)  # grants give permissions here; a group would give none
TERMS = ("organization", "role", "all_units", "units", "all_categories", "categories", "expires_at")


def check_reach(form: forms.BaseForm, kinds: Iterable[str] = codes.KINDS) -> None:
    codes.check(form)
    for kind in kinds:
        chosen, has_all = form.cleaned_data.get(kind), form.cleaned_data.get(f"all_{kind}")
        if bool(chosen) == bool(has_all) and kind not in form.errors:
            form.add_error(kind, f"Either choose some {kind} or tick “All {kind}”{', and not both' * bool(chosen)}.")


class GrantForm(FreshForm[Grant]):
    units = codes.CodesField()
    categories = codes.CodesField()
    request: HttpRequest

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "role" in self.fields:  # a page that can only be read has no fields
            codes.offer(self, self.instance)
            validity.name_the_zone(self.fields["expires_at"])
            self.fields["role"].help_text = delegation.limits(self.request)

    def clean(self) -> dict[str, Any]:
        grant = self.cleaned_data
        check_reach(self)
        if grant["is_active"]:
            validity.check_expiry(self)
        if self.errors:
            return grant
        after = [Grant(**{name: grant[name] for name in TERMS})] if grant["is_active"] else []
        if after and (reason := delegation.why_not_give(self.request, after[0])):
            raise forms.ValidationError(reason)
        if (losses := delegation.losses(self.request, [self.instance], after)) and not grant.get("giving_up"):
            self.add_error("giving_up", f"{' '.join(losses)} To go on, tick this box and save again.")
        return grant


class OwnGrantForm(GrantForm):
    giving_up = forms.BooleanField(label="I mean to give up my own permission", required=False)


@admin.register(Grant)
class GrantAdmin(DelegatedAdmin):
    form = GrantForm
    formfield_overrides = validity.WHOLE_MOMENT
    fixed_fields = ["organization", "user"]
    list_display = ["user", "role_name", "status", "covers", "until", "organization"]
    list_filter = [BY_ORGANIZATION, "role", validity.ByStatus]
    list_select_related = ["user", "organization"]
    search_fields = ["user__username", "user__email", "user__first_name", "user__last_name"]
    actions = ["revoke"]

    class Media:
        css = {"all": ["people.css"]}

    @admin.display(description="role", ordering="role")
    def role_name(self, grant: Grant) -> str:
        return grant.role.capitalize()

    def status(self, grant: Grant) -> str:
        return validity.status(grant)

    def covers(self, grant: Grant) -> str:
        return codes.reach(grant)

    @admin.display(ordering="expires_at")
    def until(self, grant: Grant) -> str:
        return dateformat.format(timezone.localtime(grant.expires_at), "j M Y, H:i") if grant.expires_at else "No end"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Grant]:
        return super().get_queryset(request).prefetch_related("organization__units", "organization__categories")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [validity.saved_status, "revision"] if obj else []

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if obj and obj.user == request.user and self.has_change_permission(request, obj):
            kwargs["form"] = OwnGrantForm
        return super().get_form(request, obj, change, **kwargs)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_change_permission(request) and delegation.manages(request, [obj] if obj else [])

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_superuser(request)  # a revoked grant keeps its holder among the organization's people

    @admin.action(description="Revoke the selected grants", permissions=["change"])
    def revoke(self, request: HttpRequest, chosen: QuerySet[Grant]) -> HttpResponse | None:
        grants = list(chosen.filter(is_active=True))
        if not delegation.manages(request, grants):
            self.message_user(request, "Nothing was revoked: a grant goes beyond what you manage.", messages.ERROR)
            return None
        if (losses := delegation.losses(request, grants)) and "giving_up" not in request.POST:
            context = {"title": "Revoke your own permission?", "opts": self.opts, "grants": grants, "losses": losses}
            return render(request, "admin/people/giving_up.html", self.admin_site.each_context(request) | context)
        with transaction.atomic():
            name_actor(request.user.get_username())
            Grant.objects.filter(pk__in=[grant.pk for grant in grants]).update(is_active=False)
            for grant in grants:
                self.log_change(request, grant, "Revoked.")
        self.message_user(request, f"Revoked: {len(grants)}.")
        return None

    def save_model(self, request: HttpRequest, obj: Grant, form: GrantForm, change: bool) -> None:
        name_actor(request.user.get_username())
        obj.save()

    def delete_model(self, request: HttpRequest, obj: Grant) -> None:
        self.delete_queryset(request, Grant.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Grant]) -> None:
        with transaction.atomic():
            name_actor(request.user.get_username())
            queryset.delete()


def name_actor(name: str) -> None:
    """For the trigger that keeps each revision. It lasts until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT set_config('streetdesk.actor', %s, true)", [name])


@admin.register(GrantRevision)
class GrantRevisionAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "username", "grant_id", "revision", "summary", "changed_by"]
    ordering = ["-pk"]
    list_filter = [BY_ORGANIZATION]
    search_fields = ["username", "changed_by"]
