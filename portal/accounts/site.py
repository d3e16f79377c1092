"""Django admin, behind the same sign-in as every other page."""

from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.admin.apps import SimpleAdminConfig
from django.core import checks
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from recovery.errors import Forbidden


class Config(SimpleAdminConfig):
    default_site = "portal.accounts.site.Site"

    def ready(self) -> None:
        super().ready()
        checks.register(_check_pages, checks.Tags.admin)


def _check_pages(app_configs: Any, **_: Any) -> list[Any]:
    """They are registered with the URLs, which Django's own check of them may come before."""
    admin.autodiscover()
    return admin.site.check(app_configs)


class Site(admin.AdminSite):
    site_header = site_title = "Streetdesk admin"
    index_title = "Manage"
    enable_nav_sidebar = False  # it lists models by package; the home page lists them by task

    def has_permission(self, request: HttpRequest) -> bool:
        """The admin role opens it. Django's own staff flag means nothing here."""
        from recovery.authority import admin_scope

        return admin_scope.is_admin(request)

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        guarded = super().admin_view(view, cacheable)

        def refuse_or_show(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            return guarded(request, *args, **kwargs) if self.has_permission(request) else _turn_away(request)

        return wraps(guarded)(refuse_or_show)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:index")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_change_password")

    def get_urls(self) -> list[Any]:
        # "View on site" would look up any organization's objects by number.
        unwanted = {"view_on_site", "password_change_done"}
        return [url for url in super().get_urls() if getattr(url, "name", None) not in unwanted]


def _turn_away(request: HttpRequest) -> HttpResponse:
    from django.contrib.auth.views import redirect_to_login

    if request.user.is_authenticated:
        raise Forbidden("You do not have permission to manage an organization.")
    return redirect_to_login(request.get_full_path())
