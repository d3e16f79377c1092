"""A photo stays in Django's storage. Its operation freezes an outline, which names the file and its hash."""

import base64
import json

from django.core.files.storage import default_storage

from recovery.providers.calls import Unsendable
from recovery.rules import payload
from recovery.rules.reasons import Reason

FOLDER = "photos"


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
