"""A photo stays in Django's storage. Its operation freezes an outline, which names the file and its hash."""

import base64
import json
import time
from datetime import datetime

from django.core import signing
from django.core.files.storage import default_storage
from django.urls import reverse

from recovery.providers.calls import Unsendable
from recovery.rules import payload
from recovery.rules.reasons import Reason

FOLDER = "photos"
MEDIA_TYPE = "image/jpeg"  # every photo is encoded anew, whatever it was
_SALT = "a photo's link"


def filled(outline: bytes) -> bytes:
    """The bytes to send: the outline with the file in it. Always the same, or Unsendable."""
    content = json.loads(outline)
    try:
        with default_storage.open(f"{FOLDER}/{content['file']['name']}") as file:
            data = file.read()
    except FileNotFoundError:
        raise Unsendable(Reason.PAYLOAD_CHANGED) from None
    if payload.digest(data) != content["file"]["sha256"]:
        raise Unsendable(Reason.PAYLOAD_CHANGED)
    content["file"]["data"] = base64.b64encode(data).decode()
    return payload.canonical(content)


def link(name: str, until: datetime) -> str:
    """A path on the portal that shows one photo, to someone with no account."""
    signed = signing.Signer(salt=_SALT).sign_object([name, int(until.timestamp())])
    return reverse("shared-photo", "recovery.web.urls", args=[signed])


def named_by(signed: str) -> str | None:
    """None for a link that was altered, or is too old."""
    try:
        name, until = signing.Signer(salt=_SALT).unsign_object(signed)
    except signing.BadSignature:
        return None
    return name if time.time() < until else None
