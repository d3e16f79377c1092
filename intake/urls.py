from django.urls import path

from intake.views import checking, drafting, following

urlpatterns = [
    path("", drafting.home, name="home"),
    path("drafts/<uuid:draft_id>/", drafting.edit, name="draft"),
    path("drafts/<uuid:draft_id>/autosave/", drafting.autosave, name="autosave"),
    path("drafts/<uuid:draft_id>/discard/", drafting.discard, name="discard"),
    path("drafts/<uuid:draft_id>/check/", checking.check, name="check"),
    path("drafts/<uuid:draft_id>/add-to/<uuid:operation_id>/", checking.add_caller, name="add-caller"),
    path("requests/", following.index, name="requests"),
    path("requests/<uuid:operation_id>/", following.status, name="status"),
    path("requests/<uuid:operation_id>/cancel/", following.cancel, name="cancel"),
    path("requests/<uuid:operation_id>/phone/", following.phone, name="phone"),
]
