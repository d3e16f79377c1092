from django.urls import path

from intake.steps import views

urlpatterns = [
    path("requests/<uuid:operation_id>/correct/", views.correct, name="correct"),
    path("requests/<uuid:operation_id>/repair-status/", views.check_repair, name="check-repair"),
    path("requests/<uuid:operation_id>/photos/<uuid:photo_id>.jpg", views.request_photo, name="request-photo"),
    path("steps/<uuid:operation_id>/cancel/", views.cancel_step, name="cancel-step"),
    path("steps/<uuid:operation_id>/send-again/", views.send_again, name="send-step-again"),
    path("drafts/<uuid:draft_id>/photos/", views.add_photos, name="add-photos"),
    path("drafts/<uuid:draft_id>/photos/<uuid:photo_id>.jpg", views.draft_photo, name="draft-photo"),
    path("drafts/<uuid:draft_id>/photos/<uuid:photo_id>/remove/", views.remove_photo, name="remove-photo"),
]
