"""An operation's identity and its frozen bytes. Stored operations depend on every value computed here."""

import hashlib
import re
import uuid
from collections.abc import Mapping
from typing import Any

import rfc8785

_NAMESPACE = uuid.UUID("6f1d0a0e-52c7-4b0b-9a41-7c3e5d2f8b16")
# No vowels that spell words, and nothing that looks like another character.
REFERENCE_ALPHABET = "CDFHJKLMPQRTVWXY234679"
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def operation_id(*, organization_id: int, user_id: int, key: str) -> uuid.UUID:
    """Derived, so that a caller's retry reaches the provider under the same key even after a restore."""
    return uuid.uuid5(_NAMESPACE, f"key:{organization_id}:{user_id}:{key}")


def successor_id(source: uuid.UUID) -> uuid.UUID:
    """The id of the one operation that a draft, or an operation that is submitted again, can lead to."""
    return uuid.uuid5(_NAMESPACE, f"after:{source}")


def step_id(request: uuid.UUID, name: str) -> uuid.UUID:
    """The id of a request's step, so that adding the same photo or caller again adds nothing."""
    return uuid.uuid5(_NAMESPACE, f"step:{request}:{name}")


def reference(operation: uuid.UUID, collisions: int = 0) -> str:
    """Nine characters that can be read out on the phone, such as K7M-Q4X-92D."""
    number = int.from_bytes(hashlib.sha256(f"{operation}:{collisions}".encode()).digest())
    characters = ""
    for _ in range(9):
        number, index = divmod(number, len(REFERENCE_ALPHABET))
        characters += REFERENCE_ALPHABET[index]
    return f"{characters[:3]}-{characters[3:6]}-{characters[6:]}"


def clean_text(text: str) -> str:
    """Replace characters that PostgreSQL, JSON or XML cannot carry. One of them can break a provider's listing."""
    return _CONTROLS.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n")).strip()


def canonical(content: Mapping[str, Any]) -> bytes:
    return rfc8785.dumps(dict(content))


def digest(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()
