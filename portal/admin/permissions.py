from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.db.models import DateTimeField, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from recovery.authority import delegation, tokens
from recovery.authority.admin_scope import BY_ORGANIZATION, ReadOnlyAdmin, ScopedAdmin, is_superuser
from recovery.authority.models import Grant, GrantRevision, Organization, Scope, Token, Unit

admin.site.unregister(Group)  # grants give permissions here; a group would give none
# One labelled field that the browser helps with, in place of admin's two.
WHOLE_MOMENT: Any = {
    DateTimeField: {
        "form_class": forms.DateTimeField,
        "widget": forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
    }
}
_TERMS = {"organization", "role", "all_units", "units", "all_categories", "categories", "expires_at"}


@admin.register(Organization)
class OrganizationAdmin(ScopedAdmin):
    organization_field = "pk"
    fixed_fields = ["slug"]
    list_display = ["name", "slug", "duty_role", "review_deadline"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_superuser(request)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


@admin.register(Unit)
class UnitAdmin(ScopedAdmin):
    fixed_fields = ["organization", "code"]
    list_display = ["name", "code", "organization"]
    list_filter = [BY_ORGANIZATION]


def _check_codes(form: forms.BaseForm) -> None:
    organization = form.cleaned_data.get("organization")
    for name in ("units", "categories") if organization else ():
        known = list(getattr(organization, name).values_list("code", flat=True))
        if unknown := [code for code in form.cleaned_data.get(name) or [] if code not in known]:
            form.add_error(name, f"Not known: {', '.join(unknown)}. The codes are: {', '.join(known[:50])}.")


class GrantForm(forms.ModelForm[Grant]):
    request: HttpRequest

    def clean(self) -> dict[str, Any]:
        grant = self.cleaned_data
        _check_codes(self)
        for name in ("units", "categories"):
            if bool(grant.get(name)) == bool(grant.get(f"all_{name}")) and name not in self.errors:
                self.add_error(name, f"Either list the codes of some {name} or tick “All {name}”, and not both.")
        if not self.errors and grant["is_active"]:
            terms = {name: value for name, value in grant.items() if name in _TERMS}
            if reason := delegation.why_not_give(self.request, Grant(**terms)):
                raise forms.ValidationError(reason)
        return grant


@admin.register(Grant)
class GrantAdmin(ScopedAdmin):
    form = GrantForm
    formfield_overrides = WHOLE_MOMENT
    fixed_fields = ["organization", "user"]
    readonly_fields = ["revision"]
    list_display = ["user", "role", "organization", "reach", "expires_at", "is_active", "revision"]
    list_filter = [BY_ORGANIZATION, "role", "is_active"]
    list_select_related = ["user", "organization"]
    search_fields = ["user__username", "user__email"]
    actions = ["revoke"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_change_permission(request) and delegation.manages(request, [obj] if obj else [])

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_superuser(request)  # a revoked grant keeps its holder among the organization's people

    @admin.action(description="Revoke the selected grants", permissions=["change"])
    def revoke(self, request: HttpRequest, grants: QuerySet[Grant]) -> None:
        if not delegation.manages(request, grants):
            self.message_user(request, "Nothing was revoked: a grant goes beyond what you manage.", messages.ERROR)
            return
        with transaction.atomic():
            name_actor(request.user.get_username())
            self.message_user(request, f"Revoked: {grants.update(is_active=False)}.")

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


class TokenForm(forms.ModelForm[Token]):
    scopes = forms.MultipleChoiceField(choices=Scope, widget=forms.CheckboxSelectMultiple({"class": "inline"}))
    request: HttpRequest

    def clean(self) -> dict[str, Any]:
        token = self.cleaned_data
        if not self.errors and token.get("is_active"):
            _check_codes(self)
            grants = token["user"].grants.filter(organization=token["organization"], is_active=True)
            if not grants:
                raise forms.ValidationError("Give this person a role first. A token acts with its holder's roles.")
            if not delegation.holds(self.request, grants):
                raise forms.ValidationError(
                    "This token would act with permissions that you do not hold. Its holder can issue it themselves."
                )
        return token


@admin.register(Token)
class TokenAdmin(ScopedAdmin):
    form = TokenForm
    formfield_overrides = WHOLE_MOMENT
    fixed_fields = ["organization", "user"]
    list_display = ["name", "user", "organization", "scopes", "expires_at", "is_active"]
    list_filter = [BY_ORGANIZATION, "is_active"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Revoking is final, since a token is often revoked because it has leaked."""
        if obj is None or not super().has_change_permission(request):
            return super().has_change_permission(request)
        grants = obj.user.grants.filter(organization=obj.organization, is_active=True)
        return obj.is_active and delegation.manages(request, grants)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_superuser(request)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"expires_at": timezone.now() + timedelta(days=90), "scopes": [Scope.READ]}

    def save_model(self, request: HttpRequest, obj: Token, form: TokenForm, change: bool) -> None:
        if not change:
            vars(obj)["secret"] = tokens.save_new(obj, by=request.user.get_username())
        elif obj.is_active:
            obj.save(update_fields=form.changed_data)  # not is_active, which its holder may just have unticked
        else:
            tokens.revoke(obj, by=request.user.get_username())

    def response_add(self, request: HttpRequest, obj: Token, post_url_continue: str | None = None) -> HttpResponse:
        """A page of its own: a message would pass through the session, and so through the database."""
        back = reverse("admin:authority_token_changelist")
        return render(request, "account/token_issued.html", {"secret": vars(obj)["secret"], "name": obj, "back": back})
