"""People, in Django admin. An organization's people are those who hold, or once held, a grant in it."""

from functools import partial
from importlib import import_module
from typing import Any, cast

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html_join

from portal.accounts import people
from portal.accounts.invitations import page
from portal.admin.permissions import GrantForm, name_actor
from portal.admin.stale_forms import FreshForm
from portal.admin.validity import WHOLE_MOMENT
from portal.connections import permission
from recovery.authority import delegation
from recovery.authority.access import in_force
from recovery.authority.admin_scope import (
    DelegatedAdmin,
    is_admin,
    is_superuser,
    organizations_of_any_part,
    usual_organization,
)
from recovery.authority.models import Grant

for app in ("account", "mfa", "socialaccount"):
    import_module(f"allauth.{app}.admin")  # registers them, if admin has not yet looked for pages
# allauth's own pages would show secrets, and let one person's sign-in be linked to another's account.
admin.site.unregister([Authenticator, EmailAddress, SocialAccount, SocialApp, SocialToken, User])


class PersonForm(FreshForm[User]):
    class Meta:
        help_texts = {"is_active": "Untick when they leave. Their sessions and tokens end for good."}

    def clean_username(self) -> str:
        return self._unique("username", "That user name is taken.")

    def clean_email(self) -> str:
        return self._unique("email", "Someone has that e-mail address already.").lower()

    def _unique(self, name: str, message: str) -> str:
        """Signing in ignores case, so two values that differ only by it would be one."""
        value = self.cleaned_data[name]
        if value and User.objects.exclude(pk=self.instance.pk).filter(**{f"{name}__iexact": value}).exists():
            raise forms.ValidationError(message)
        return value


class FirstGrants(admin.StackedInline[Grant, User]):
    """A new person needs a grant, or they would be nobody's."""

    model = Grant
    form = GrantForm
    formfield_overrides = WHOLE_MOMENT
    verbose_name = "role"
    min_num, extra = 1, 0
    can_delete = False

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset: Any = super().get_formset(request, obj, validate_min=True, **kwargs)
        formset.form.request = request
        organization, managed = formset.form.base_fields["organization"], organizations_of_any_part(request)
        organization.queryset, organization.initial = managed, usual_organization(request, managed)
        return formset

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_admin(request)

    has_view_permission = has_add_permission


@admin.register(User)
class PersonAdmin(DelegatedAdmin):
    form = PersonForm
    change_list_template = "admin/people/list.html"
    fixed_fields = ["username"]  # the history of permissions names people by it
    list_display = ["username", "first_name", "last_name", "email", "roles", "is_active", "last_login"]
    list_filter = ["is_active"]
    search_fields = ["username", "first_name", "last_name", "email"]
    ordering = ["username"]
    actions = ["unlock", "reset_sign_in"]

    class Media:
        css = {"all": ["people.css"]}

    def get_urls(self) -> list[URLPattern]:
        invite = self.admin_site.admin_view(partial(page.invite, self))
        return [path("invite/", invite, name="auth_user_invite"), *super().get_urls()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        ours = Grant.objects.filter(organization__in=organizations_of_any_part(request))
        shown = Prefetch("grants", ours.filter(in_force()).select_related("organization"), to_attr="shown_grants")
        everyone = User.objects.prefetch_related(shown).order_by("username")
        return everyone if is_superuser(request) else everyone.filter(pk__in=ours.values("user"))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        fields = ["username", "first_name", "last_name", "email", "seen"]
        fields += ["is_active", "roles", "signs_in_with", "last_login"] if obj else []
        return [*fields, "is_superuser"] if is_superuser(request) else fields

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Whoever sets the e-mail address can reset the password.
        guarded = ["email"] if obj and not _may_act_as(request, obj) else []
        guarded += ["is_active"] if guarded and not obj.is_active else []  # it would give their roles back
        # Nobody shuts themselves out: they may be the only one who could undo it.
        guarded += ["is_active", "is_superuser"] if obj == request.user else []
        return ["roles", "signs_in_with", "last_login", *guarded]

    def get_inlines(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [] if obj else [FirstGrants]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would let the list be filtered by any column, and so a password's hash be read letter by letter."""
        return lookup == "is_active__exact"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if obj is None or is_superuser(request):
            return is_admin(request)
        return not obj.is_superuser and delegation.manages(request, obj.grants.filter(in_force()))

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # the ledger names people, so they are deactivated

    def roles(self, person: Any) -> str:
        links = (
            (reverse("admin:authority_grant_change", args=[grant.pk]), grant.role, grant.organization)
            for grant in person.shown_grants
        )
        return format_html_join(", ", '<a href="{}">{} in {}</a>', links) or "None"

    def signs_in_with(self, person: User) -> str:
        ways = {
            "single sign-on": people.uses_single_sign_on(person),
            "a password": person.has_usable_password(),
            "an authenticator app": people.has_second_factor(person),
        }
        return ", ".join(way for way, used in ways.items() if used) or "Nothing yet"

    def save_model(self, request: HttpRequest, obj: User, form: PersonForm, change: bool) -> None:
        name_actor(request.user.get_username())
        if not change:
            obj.set_unusable_password()
        obj.save()
        if "email" in form.changed_data:  # allauth's copy would still send reset links to the old address
            EmailAddress.objects.filter(user=obj).delete()
        if change and "is_active" in form.changed_data:  # on return too, however and whenever they were deactivated
            people.end_access(obj, by=request.user.get_username())
        if not change:
            self.message_user(request, people.invite(obj))

    @admin.action(description="Unlock, after too many failed tries", permissions=["change"])
    def unlock(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        for person in chosen:
            if self.has_change_permission(request, person):
                people.unlock(person)
                self.log_change(request, person, "Unlocked.")
                self.message_user(request, f"{person} is unlocked.")
            else:
                self._refuse(request, person)

    @admin.action(description="Reset sign-in: password, authenticator app and single sign-on", permissions=["change"])
    def reset_sign_in(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        for person in chosen:
            if person == request.user:
                self.message_user(request, "Change your own sign-in on your account page.", messages.ERROR)
            elif _may_act_as(request, person):
                people.reset_sign_in(person, by=request.user.get_username())
                self.log_change(request, person, "Reset sign-in.")
                self.message_user(request, people.invite(person))
            else:
                self._refuse(request, person)

    def _refuse(self, request: HttpRequest, person: User) -> None:
        self.message_user(request, f"{person} holds permissions that you do not. Ask a superuser.", messages.ERROR)


def _may_act_as(request: HttpRequest, person: User) -> bool:
    if person.is_superuser:
        return is_superuser(request)
    if permission.is_held_by(person) and not permission.is_held_by(cast(User, request.user)):
        return False
    return delegation.holds(request, person.grants.filter(in_force()))
