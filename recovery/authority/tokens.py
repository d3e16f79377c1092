"""API tokens. Only a token's hash is stored; it is random enough that a fast hash is safe."""

import hashlib
import secrets

from django.db.models.functions import Now

from recovery.authority.access import Access
from recovery.authority.models import Token


def new_secret() -> str:
    return "sdk_" + secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def authenticate(secret: str) -> Access | None:
    usable = Token.objects.filter(is_active=True, user__is_active=True, expires_at__gt=Now())
    try:
        token = usable.select_related("user", "organization").get(digest=digest(secret))
    except Token.DoesNotExist:
        return None
    return Access.of(token.user, token.organization, token)
