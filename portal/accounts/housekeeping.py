from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from portal.accounts import second_factors
from portal.accounts.models import CacheEntry


def tidy_accounts() -> None:
    """A scheduled job."""
    SessionStore.clear_expired()
    CacheEntry.objects.filter(expires__lt=timezone.now()).delete()
    second_factors.reencrypt()
