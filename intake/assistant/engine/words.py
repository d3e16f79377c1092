"""One reading of text for the whole assistant."""

import re
import unicodedata

# A caller's report is far shorter. The limit bounds the work that a pasted document can cause.
MAX_CHARACTERS = 2000

_WORD = re.compile(r"[^\W_]+")
_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'\u2019]")


def fold(text: str) -> str:
    """Drop the differences that typists ignore: case, accents and apostrophes."""
    if text.isascii():  # the same result, several times sooner
        return text.replace("'", "").lower()
    return _ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", text)).casefold()


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))
