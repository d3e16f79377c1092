"""Tidying a description. Only spacing, capitals and the last full stop change, never a word."""

import re

from intake.assistant.engine.words import words

# A full stop after one of these does not end a sentence.
_ABBREVIATIONS = frozenset(
    words(
        "adj approx apt av ave bldg blvd cl cnr cres ct dr est etc ft gdns hwy jct jnc jnt ln mr mrs ms mt no nos "
        "nr opp pkwy pl rd ref sq st ste ter terr tel vs yd yds"
    )
)
_SPACE_BEFORE_MARK = re.compile(r" (?=,|[.;:!?]+(?: |$))")
_COMMA_WITHOUT_SPACE = re.compile(r"(?<=[^\W\d_]),(?=[^\W\d_])")
_CLAUSE_MARKS = re.compile(r"[,.;:!?]+(?=\s|$)")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*[,.;:!?]*")


def tidy(text: str) -> str:
    lines = (_tidy_line(line) for line in text.splitlines())
    return "\n".join(line for line in lines if line)


def only_tidied(original: str, tidied: str) -> bool:
    """Whether the two differ in nothing but spacing, capitals and the marks that end a clause."""
    return len(tidied) <= 2 * len(original) and _bare(original) == _bare(tidied)


def _bare(text: str) -> list[str]:
    return _CLAUSE_MARKS.sub(" ", text).lower().split()


def _tidy_line(line: str) -> str:
    pieces = _SPACE_BEFORE_MARK.sub("", " ".join(line.split())).split()
    pieces = " ".join(piece if _is_link(piece) else _COMMA_WITHOUT_SPACE.sub(", ", piece) for piece in pieces).split()
    for i, piece in enumerate(pieces):
        # References, addresses of pages and words such as "iPhone" keep their case.
        if (i == 0 or _ends_sentence(pieces[i - 1])) and piece.islower() and _PLAIN_WORD.fullmatch(piece):
            pieces[i] = piece[0].title() + piece[1:]
    if pieces and not _is_link(pieces[-1]):
        last = pieces[-1].rstrip(",;")
        if last.rstrip(")\"'\u2019\u201d")[-1:].isalnum():
            pieces[-1] = last + "."
    return " ".join(pieces)


def _is_link(piece: str) -> bool:
    return "://" in piece or "@" in piece or piece.startswith("www.")


def _ends_sentence(piece: str) -> bool:
    if not piece.endswith("."):
        return piece.endswith(("!", "?"))
    word = piece[:-1].lstrip("(").lower()
    is_initial = len(word) == 1 and word.isalpha()
    return not (word in _ABBREVIATIONS or is_initial or "." in word)
