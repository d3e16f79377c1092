"""Hazard rules: which reports should go to the emergency line first.

A false alarm costs a glance and a miss may cost a life, so a denial ("no smell of gas") matches too.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from intake.assistant.engine.words import words

# How many other words may stand among the words of a phrase. People put the place there: "the lamp outside 14 Mill
# Road by the library has fallen".
MAX_GAP = 9
# Words that turn up in any sentence count only near the rest of their phrase.
SMALL_GAP = 4
_SMALL_WORDS = frozenset(["down", "no", "off", "out", "over", "without"])
_ALONG = re.compile(r"\b(?<!knocked )down(?= the (?:road|street|lane|hill)\b(?![ -]?(?:light|lamp)))", re.IGNORECASE)
_NUMBER = re.compile(r"\bno\.? ?(?=\d)", re.IGNORECASE)  # "the drain cover at no. 12" is not "no cover"

_FILLERS = frozenset(words("a an the of is are was were has have had been be it its some there theres"))
_CLAUSE_END = re.compile(r"[!?;]|(?<=\w{4})\.\s")  # a short word before a full stop may be "Rd." or "no."
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|(?<!s)s|y)$")
_DOUBLED = re.compile(r"([^\W\d])\1$")
_IRREGULAR = {
    "fell": "fall",
    "fallen": "fall",
    "hung": "hang",
    "smelt": "smell",
    "stank": "stink",
    "broke": "break",
    "broken": "break",
    "stole": "steal",
    "stolen": "steal",
    "came": "come",
    "blew": "blow",
    "blown": "blow",
    "taken": "take",
    "took": "take",
    "coming": "come",
    "laying": "lying",
    "gases": "gas",
    # Kept apart from their stems: a "missed" bin "covered" in ivy is no missing cover.
    "missing": "missing",
    "lives": "lives",
    "living": "lives",
    "lived": "lives",
    "covered": "covered",
    "covering": "covered",
}


class HazardRule(NamedTuple):
    name: str
    phrases: tuple[str, ...]


class Hazard(NamedTuple):
    name: str
    phrase: str  # the first of the rule's phrases that matched


def _each(things: str, states: str) -> tuple[str, ...]:
    return tuple(f"{thing} {state}" for thing, state in product(things.split(", "), states.split(", ")))


DEFAULT_RULES = (
    HazardRule(
        "Exposed wires",
        (
            *_each(
                "wires, cables",
                "exposed, bare, hanging, dangling, sticking out, showing, sparking, pulled out, downed, visible, "
                "loose, protruding, poking out, coming out, uncovered, frayed, arcing",
            ),
            *_each("power line", "down, fallen, hanging, sparking"),
            *_each("lamp, light, column, pole", "sparking"),
            *_each("wires, cables", "can see, out of base, out of column"),
            *_each("column door, lamp post door", "missing, off, open"),
            "live wire",
            "live cable",
            "electrics exposed",
            "electrical exposed",
            "electric shock",
        ),
    ),
    HazardRule(
        "Smell of gas", _each("gas", "smell, leak, odour, odor, stink, hissing, escaping, reek, stench, whiff, fumes")
    ),
    HazardRule(
        "Missing cover",
        (
            *_each("cover, grate", "missing, gone, stolen, collapsed, come off, taken off"),
            *_each("manhole cover, drain cover, grate", "removed"),
            *_each(
                "manhole", "open, uncovered, missing, no cover, no lid, without cover, cover off, lid off, lid gone"
            ),
            *_each(
                "drain, gully, sewer, chamber, catch basin",
                "uncovered, no cover, no lid, no grate, without cover, cover off, lid off, lid missing, lid gone, "
                "grid missing",
            ),
            *_each("meter lid, stopcock lid", "missing, gone, off"),
            "open drain",
        ),
    ),
    HazardRule(
        "Fallen column",
        (
            *_each(
                "column, lamp, lamp post, light post, pole, light pole, street light, street lamp, traffic light",
                "fallen, knocked down, knocked over, blown down, blown over, came down, collapsed, toppled, lying, "
                "snapped",
            ),
            *_each("column, lamp post, light pole, street light", "down, on the ground"),
        ),
    ),
)


def find_hazards(text: str, rules: Iterable[HazardRule] = DEFAULT_RULES) -> list[Hazard]:
    """The rules with a phrase whose words are all close together in one sentence, in any order and inflection."""
    places = _places(text)
    found = []
    for name, phrases in rules:
        for phrase in phrases:
            if any(_close_together(stems, places) for stems in _spellings(phrase)):
                found.append(Hazard(name, phrase))
                break
    return found


def can_match(phrase: str) -> bool:
    return bool(_content(phrase))


def _stem(word: str) -> str:
    word = _IRREGULAR.get(word) or _ENDING.sub("", _ENDING.sub("", word))
    return _DOUBLED.sub(r"\1", word).removesuffix("e") or word


def _content(text: str) -> list[str]:
    return [word for word in words(text) if word not in _FILLERS]


def _places(text: str) -> dict[str, set[int]]:
    places: dict[str, set[int]] = defaultdict(set)
    start = 0
    for sentence in _CLAUSE_END.split(_ALONG.sub("along", _NUMBER.sub("", text))):
        found = _content(sentence)
        for i, word in enumerate(found):
            places[_stem(word)].add(start + i)
            places[_stem("".join(found[i : i + 2]))].add(start + i)  # "man hole" is "manhole"
        start += len(found) + 100  # beyond any phrase's reach
    return places


@functools.lru_cache(maxsize=4096)
def _spellings(phrase: str) -> list[set[str]]:
    found = _content(phrase)
    # "lamp post" is also "lamppost".
    spellings = [found, *([*found[:i], found[i] + found[i + 1], *found[i + 2 :]] for i in range(len(found) - 1))]
    return [{_stem(word) for word in spelling} for spelling in spellings]


def _close_together(stems: set[str], places: dict[str, set[int]]) -> bool:
    if not stems <= places.keys():
        return False
    plain = stems - _SMALL_WORDS
    if len(plain) < 2:
        return _within(stems, places, SMALL_GAP)
    # "knocked … down" stays close, while the lamp may be named well before it.
    return _within(stems, places, MAX_GAP) and all(
        any(_within({small, other}, places, SMALL_GAP) for other in plain) for small in stems - plain
    )


def _within(stems: set[str], places: dict[str, set[int]], gap: int) -> bool:
    reach = len(stems) + gap
    return any(
        all(not places[stem].isdisjoint(range(start, start + reach)) for stem in stems)
        for first in stems
        for start in places[first]
    )
