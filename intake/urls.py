from django.urls import path

from intake.requests import views
from intake.views import check_page, draft_page

urlpatterns = [
    path("", draft_page.home, name="home"),
    path("drafts/<uuid:draft_id>/", draft_page.edit, name="draft"),
    path("drafts/<uuid:draft_id>/autosave/", draft_page.autosave, name="autosave"),
    path("drafts/<uuid:draft_id>/discard/", draft_page.discard, name="discard"),
    path("drafts/<uuid:draft_id>/check/", check_page.check, name="check"),
    path("drafts/<uuid:draft_id>/add-to/<uuid:operation_id>/", check_page.add_caller, name="add-caller"),
    path("requests/", views.index, name="requests"),
    path("requests/<uuid:operation_id>/", views.status, name="status"),
    path("requests/<uuid:operation_id>/cancel/", views.cancel, name="cancel"),
    path("requests/<uuid:operation_id>/phone/", views.phone, name="phone"),
]
