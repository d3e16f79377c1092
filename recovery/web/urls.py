"""What a provider reaches with no account. Apart, so that a worker can make these links without loading every page."""

from django.urls import path

from recovery.web import acknowledgements, hooks, photos

urlpatterns = [
    path("hooks/providers/<slug:name>/receipts", hooks.receipt),
    path("acknowledge/<str:signed>", acknowledgements.page, name="acknowledge"),
    path("photos/<str:signed>.jpg", photos.shared, name="shared-photo"),
]
