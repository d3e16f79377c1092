import base64
import time

import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

from recovery.authority.models import Role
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


@pytest.fixture(autouse=True)
def _any_number_of_failures_from_this_address(settings):
    settings.FAILED_SIGN_INS_PER_MINUTE = 10**6


@pytest.fixture
def admin(desk):
    """An organization's admin who is no superuser, and holds the staff role too."""
    return desk.person("admin", Role.ADMIN, Role.STAFF)
