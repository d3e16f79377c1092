"""Signing in, as a person would."""

import base64
import re
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

from tests.support.desk import PASSWORD


def sign_in(user, password=PASSWORD, client=None, **extra):
    """Gives the last page. Its `client` carries on."""
    name = getattr(user, "username", user)
    return (client or Client()).post("/accounts/login/", {"login": name, "password": password}, **extra)


def is_signed_in(client):
    return client.get("/accounts/").status_code == 200


def code_for(key, steps_ahead=0):
    """As a phone would work it out, with another library than the one that checks it."""
    return TOTP(base64.b32decode(key), 6, SHA1(), 30).generate(time.time() + 30 * steps_ahead).decode()


def enrol(client):
    """Sets up an authenticator app through the pages, and gives its key."""
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    key = client.get("/accounts/2fa/totp/activate/").context["form"].secret
    assert client.post("/accounts/2fa/totp/activate/", {"code": code_for(key)}).status_code == 302
    return key


NEW = "another long password"


def ask_for_link(mailoutbox, user, **extra):
    Client().post("/accounts/password/reset/", {"email": user.email}, **extra)
    return re.search(r"http\S+", mailoutbox[-1].body)[0]


def follow_link(link):
    client = Client()
    form = client.get(link)
    return form.status_code == 302 and client.post(form.url, {"password1": NEW, "password2": NEW}).status_code == 302


def lock_out(user):
    for _ in range(5):
        assert "is not right" in sign_in(user, "wrong").text
