"""Keeps Django admin inside the organizations that a person is an admin of. A superuser runs the installation."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import ForeignKey, Model, QuerySet
from django.forms import ModelChoiceField
from django.http import HttpRequest

from recovery.authority import web
from recovery.authority.models import Organization, Role

# Django's usual filter would list every organization's name.
BY_ORGANIZATION = ("organization", admin.RelatedOnlyFieldListFilter)


def is_superuser(request: HttpRequest) -> bool:
    return getattr(request.user, "is_superuser", False)


def is_admin(request: HttpRequest) -> bool:
    return is_superuser(request) or any(grant.role == Role.ADMIN for grant in web.grants(request))


def managed_organizations(request: HttpRequest) -> QuerySet[Organization]:
    if is_superuser(request):
        return Organization.objects.all()
    return Organization.objects.filter(pk__in=[g.organization_id for g in web.grants(request) if g.role == Role.ADMIN])


class ScopedAdmin(admin.ModelAdmin[Any]):
    """For a model that belongs to an organization. The admin role, not Django's model permissions, opens it."""

    organization_field = "organization"
    fixed_fields = ["organization"]  # set once, when the row is added

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return (
            super().get_queryset(request).filter(**{f"{self.organization_field}__in": managed_organizations(request)})
        )

    def formfield_for_foreignkey(
        self, db_field: "ForeignKey[Any, Any]", request: HttpRequest, **kwargs: Any
    ) -> "ModelChoiceField[Any] | None":
        managed = managed_organizations(request)
        if db_field.name == "organization":
            kwargs |= {"queryset": managed, "initial": managed[0] if len(managed) == 1 else None}
        elif db_field.name == "user" and not is_superuser(request):
            kwargs["queryset"] = User.objects.filter(grants__organization__in=managed).distinct()
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_form(self, request: HttpRequest, obj: Model | None = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        # Disabled rather than read-only, so that unique constraints on these fields are still checked.
        for name in form.base_fields.keys() & (self.fixed_fields if obj else []):
            form.base_fields[name].disabled = True
        form.request = request  # type: ignore[attr-defined]  # for checks that depend on who is asking
        return form

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return is_admin(request)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_view_permission(request)

    has_module_permission = has_add_permission = has_delete_permission = has_change_permission


class ReadOnlyAdmin(ScopedAdmin):
    """Nobody changes these rows through admin, superusers included."""

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    has_add_permission = has_delete_permission = has_change_permission
