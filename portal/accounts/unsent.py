"""The server's part in keeping unsent text: it tells static/unsent.js what the device may forget.

It does so by cookies, which arrive with a redirect even if the page after it never loads.
"""

import re
from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

KEPT_FOR = timedelta(days=7)  # as long as the script keeps a copy
_MARK = re.compile(r"[0-9a-f]{16}")
_SIGN_OUTS = {"account_logout", "admin:logout"}


def note_sign_out(request: HttpRequest) -> None:
    """Before the view, after which nobody is signed in."""
    if request.method == "POST" and request.resolver_match and request.resolver_match.view_name in _SIGN_OUTS:
        vars(request)["_signing_out"] = request.user.pk


def answer(request: HttpRequest, response: HttpResponse) -> None:
    """A view redirects once it has taken a form, and shows the form again when it has not."""
    if user_id := vars(request).get("_signing_out"):
        _tell(response, f"user-{user_id}")
        return
    if request.method != "POST" or response.status_code not in (302, 303):
        return
    target, accounts = urlsplit(response["Location"]).path, reverse("account")
    if target == reverse("account_login") and not request.path.startswith(accounts):
        _return_to_the_form(request, response)
    elif not target.startswith(accounts) and _MARK.fullmatch(mark := request.POST.get("unsent-mark", "")):
        _tell(response, mark)


def _tell(response: HttpResponse, what: str) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(f"streetdesk-forget-{what}", "1", max_age=KEPT_FOR, secure=secure, samesite="Lax")


def _return_to_the_form(request: HttpRequest, response: HttpResponse) -> None:
    """Signing in should lead to the page that was typed on. The address that it posts to may take only a POST."""
    page = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(page, {request.get_host()}):
        response["Location"] = redirect_to_login(urlsplit(page)._replace(scheme="", netloc="").geturl())["Location"]
