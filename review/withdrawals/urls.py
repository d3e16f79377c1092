from django.urls import path

from review.withdrawals import views

urlpatterns = [
    path("cases/<uuid:operation_id>/withdraw/", views.propose, name="propose-withdrawal"),
    path("cases/<uuid:operation_id>/withdraw-by-hand/", views.by_hand, name="withdraw-by-hand"),
    path("withdrawals/<uuid:proposal_id>/", views.decide, name="withdrawal"),
]
