"""Keeps authenticator secrets encrypted under the secret key, so that a backup alone gives nobody a code."""

import base64
import logging
import secrets

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac

log = logging.getLogger(__name__)

_SECRET_FIELDS = {Authenticator.Type.TOTP: "secret", Authenticator.Type.RECOVERY_CODES: "seed"}


class Adapter(DefaultMFAAdapter):
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "The code is not right, or was used already."
    }

    def encrypt(self, text: str) -> str:
        return _keys().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return _keys().decrypt(encrypted_text).decode()
        except InvalidToken:
            log.error("A second factor is encrypted under a secret key that this host does not have")
            return base64.b32encode(secrets.token_bytes(20)).decode()  # no code will match


def reencrypt() -> None:
    """Moves every secret to the current key, so that an old key can be dropped."""
    with transaction.atomic():
        for authenticator in Authenticator.objects.select_for_update():
            field = _SECRET_FIELDS[authenticator.type]
            secret = authenticator.data[field]
            if not _opens(_key(settings.SECRET_KEY), secret) and _opens(_keys(), secret):
                authenticator.data[field] = _keys().rotate(secret).decode()
                authenticator.save(update_fields=["data"])


def not_under_current_key() -> list[str]:
    """The names of the people whose second factor needs another key than the current one."""
    key = _key(settings.SECRET_KEY)
    everyone = Authenticator.objects.select_related("user")
    return sorted({one.user.username for one in everyone if not _opens(key, one.data[_SECRET_FIELDS[one.type]])})


def _opens(key: Fernet | MultiFernet, secret: str) -> bool:
    try:
        key.decrypt(secret)
    except InvalidToken:
        return False
    return True


def _keys() -> MultiFernet:
    return MultiFernet([_key(key) for key in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)])


def _key(secret_key: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("second factor", "", secret_key, algorithm="sha256").digest()))
