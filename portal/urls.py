from django.contrib import admin
from django.contrib.auth import views as accounts
from django.urls import include, path

from portal import health
from portal.api import api
from recovery import hooks
from recovery.authority import web

admin.site.site_header = admin.site.site_title = "Streetdesk admin"

urlpatterns = [
    path("", include("intake.urls")),
    path("", include("intake.steps.urls")),
    path("review/", include("review.withdrawals.urls")),
    path("review/audit/", include("review.audit.urls")),
    path("review/", include("review.urls")),
    path("accounts/login/", accounts.LoginView.as_view(), name="login"),
    path("accounts/logout/", accounts.LogoutView.as_view(), name="logout"),
    path("accounts/organization/", web.switch_organization, name="switch-organization"),
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("hooks/providers/<slug:name>/receipts", hooks.receipt),
    path("healthz", health.healthz),
]
