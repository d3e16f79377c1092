"""Request numbers as people type them."""

import re
from collections.abc import Iterable

SEPARATORS = " -/_.#"


def plain(number: str) -> str:
    """The same for every spelling of one number."""
    return number.upper().translate(dict.fromkeys(map(ord, SEPARATORS)))


def among(typed: str, known: Iterable[str]) -> str:
    """The known number that was meant, or else what was typed."""
    alike = [one for one in known if plain(one) == plain(typed)]
    return alike[0] if len(alike) == 1 else typed


def like(typed: str, example: str) -> str:
    """In the form of one of the provider's own numbers. Empty where it has another prefix, such as another year."""
    prefix = example.rstrip("0123456789")
    digits = plain(typed).removeprefix(plain(prefix))
    fits = prefix not in ("", example) and (digits != plain(typed) or not re.search(r"\d", prefix))
    return prefix + digits if fits and digits.isascii() and digits.isdigit() else ""


def spellings(typed: str, example: str = "") -> list[str]:
    """What the provider may call it, likeliest first."""
    dashed = re.sub(f"[{re.escape(SEPARATORS)}]+", "-", typed.upper()).strip("-")
    return [one for one in dict.fromkeys([like(typed, example), dashed, typed]) if one]
