"""Decides who the OpenID Connect issuer has signed in. It proves who someone is, and never makes an account."""

import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from requests import RequestException

from portal.accounts import people

log = logging.getLogger(__name__)

NO_ACCOUNT = "You have no Streetdesk account under the e-mail address that you signed in with. Ask an admin for one."
UNVERIFIED = "The sign-in service did not confirm your e-mail address. Tell your IT department."
TAKEN = "The account with your e-mail address is linked to someone else. Ask an admin to reset its sign-in."
FAILED = "The sign-in service did not answer as expected. Try again, and tell your IT department if it goes on."
CANCELLED = "The sign-in was cancelled."


class Adapter(DefaultSocialAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return False

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> Any:
        sociallogin.account.uid = people.issuer_mark() + sociallogin.account.uid
        return super().populate_user(request, sociallogin, data)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """The first sign-in finds the person by e-mail address. Later ones go by the issuer's own id for them."""
        sociallogin.state["process"] = AuthProcess.LOGIN  # whatever the link asked for
        if sociallogin.is_existing:
            return
        addresses = [one.email for one in sociallogin.email_addresses if one.verified or settings.OIDC_TRUST_EMAIL]
        if not addresses:
            _refuse(request, UNVERIFIED)
        # Compared here too, as the database would match letters that only look alike once they are capitals.
        found = User.objects.filter(email__iexact=addresses[0], is_active=True)
        users = [user for user in found if user.email.lower() == addresses[0].lower()]
        if len(users) != 1:
            _refuse(request, NO_ACCOUNT)
        user = users[0]
        if people.uses_single_sign_on(user):
            _refuse(request, TAKEN)
        sociallogin.connect(request, user)
        if not people.may_have_password(user):
            user.set_unusable_password()
            user.save(update_fields=["password"])

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> None:
        log.warning("Single sign-on failed", extra={"error": str(error), "cause": type(exception).__name__})
        _refuse(request, CANCELLED if error == AuthError.CANCELLED else FAILED)


def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _guarded(views.login, request, provider_id)


def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _guarded(views.callback, request, provider_id)


def _guarded(view: Any, request: HttpRequest, provider_id: str) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    try:
        return view(request, provider_id)
    except RequestException as error:  # allauth lets a failure to read the issuer's configuration through
        log.warning("The issuer does not answer", extra={"cause": type(error).__name__})
        return _refusal(request, FAILED, status=502)


def _refuse(request: HttpRequest, reason: str) -> NoReturn:
    raise ImmediateHttpResponse(_refusal(request, reason, status=403))


def _refusal(request: HttpRequest, reason: str, status: int) -> HttpResponse:
    return render(request, "socialaccount/refused.html", {"reason": reason}, status=status)
