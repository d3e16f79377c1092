from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from portal import context
from portal.api import api
from portal.monitoring import views as monitoring

admin.autodiscover()  # here and not at start-up, since a worker needs none of it

handler400 = "portal.problems.bad_request"
handler500 = "portal.problems.server_error"

urlpatterns = [
    path("", include("intake.urls")),
    path("notices/", context.notices, name="notices"),
    path("review/", include("review.withdrawals.urls")),
    path("review/audit/", include("review.audit.urls")),
    path("review/", include("review.urls")),
    path("accounts/", include("portal.accounts.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("", include("recovery.web.urls")),
    path("favicon.ico", RedirectView.as_view(url="/static/icon.svg", permanent=True)),  # admin names no icon
    path("livez", monitoring.live),
    path("readyz", monitoring.ready),
    path("healthz", monitoring.ready),
    path("metrics", monitoring.metrics),
]
