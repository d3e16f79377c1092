from django.urls import path

from review.audit import views

urlpatterns = [
    path("", views.audits, name="audit"),
    path("<int:number>/", views.one_audit, name="audit-run"),
]
