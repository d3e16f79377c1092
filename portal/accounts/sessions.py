"""What a session must satisfy to go on: it is neither old nor idle, and has a second factor where one is required."""

import time

from allauth.account.authentication import get_authentication_records
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from portal.accounts import people, second_factors, unsent
from portal.accounts.models import CacheEntry
from recovery.authority import admin_scope

STARTED, SEEN = "started_at", "seen_at"
_ENROLLING = {"mfa_activate_totp", "account_reauthenticate", "account_logout"}


class SessionRules(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        unsent.answer(request, response)
        if request.session.accessed and "Cache-Control" not in response:
            add_never_cache_headers(response)  # desks are shared, and Back must show nothing after signing out
        return response

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        # In process_view, so that a database that is away is reported as it is for any view.
        if settings.SESSION_COOKIE_NAME not in request.COOKIES or not isinstance(request.user, User):
            return None
        unsent.note_sign_out(request)
        if _has_expired(request):
            auth.logout(request)
            messages.info(request, "You were signed out because your session ended. Sign in again to carry on.")
            return None
        is_enrolling = request.resolver_match and request.resolver_match.url_name in _ENROLLING
        if not is_enrolling and _lacks_second_factor(request, request.user):
            return HttpResponse(status=401) if "HX-Request" in request.headers else redirect("mfa_activate_totp")
        return None


def _lacks_second_factor(request: HttpRequest, user: User) -> bool:
    """Whoever came through single sign-on has met the issuer's own rules."""
    if settings.SECOND_FACTOR == "optional":
        return False
    if any(record["method"] == "socialaccount" for record in get_authentication_records(request, user)):
        return False
    is_required = settings.SECOND_FACTOR == "everyone" or admin_scope.is_admin(request)
    return is_required and not people.has_second_factor(user)


def _has_expired(request: HttpRequest) -> bool:
    now, session = time.time(), request.session
    started, seen = session.setdefault(STARTED, now), session.setdefault(SEEN, now)
    if now - started > settings.SESSION_COOKIE_AGE or now - seen > settings.SESSION_IDLE_SECONDS:
        return True
    is_polling = request.method == "GET" and "HX-Request" in request.headers  # a page refreshing itself
    # Noting every request would write the session each time. What goes unnoted must be a small part of the limit.
    note_every = min(60, settings.SESSION_IDLE_SECONDS / 60)
    if now - seen > note_every and not is_polling:
        session[SEEN] = now
    return False


def tidy_accounts() -> None:
    """A scheduled job."""
    SessionStore.clear_expired()
    CacheEntry.objects.filter(expires__lt=timezone.now()).delete()
    second_factors.reencrypt()
