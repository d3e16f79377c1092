"""The links that a contractor is given."""

import uuid
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.core import signing
from django.urls import reverse

from recovery.providers.texts import plain

_SALT = "a request's acknowledgement page"


def to_page(operation_id: uuid.UUID) -> str:
    """The same each time. The id comes last, as mail programs cut a final dash off a link."""
    name, signature = signing.Signer(salt=_SALT).sign(operation_id.hex).split(":")
    return settings.PUBLIC_URL + reverse("acknowledge", "recovery.web.urls", args=[f"{signature}.{name}"])


def named_by(signed: str) -> uuid.UUID | None:
    """None for a link that was altered."""
    signature, _, name = signed.partition(".")
    try:
        return uuid.UUID(signing.Signer(salt=_SALT).unsign(f"{name}:{signature}"))
    except signing.BadSignature:
        return None


def to_map(content: Mapping[str, Any]) -> str:
    location = content.get("location", {})
    if "latitude" in location:
        latitude, longitude = plain(location["latitude"]), plain(location["longitude"])
        return f"https://www.openstreetmap.org/?mlat={latitude}&mlon={longitude}#map=18/{latitude}/{longitude}"
    address = location.get("address")
    return f"https://www.openstreetmap.org/search?{urlencode({'query': address})}" if address else ""
