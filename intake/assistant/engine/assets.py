"""An index in memory that finds assets from a clerk's sentence.

Each kind of evidence adds to an asset's score: its reference, its street, its description and its distance.
"""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from intake.assistant.engine.references import Mention, References
from intake.assistant.engine.words import MAX_CHARACTERS, words
from intake.places.positions import metres_from

if TYPE_CHECKING:
    import numpy as np

MAX_WORDS = 120
NEARBY_METRES = 250
MIN_SCORE = 1.0

_STREET_TYPES = {
    "road": "rd",
    "street": "st saint",
    "avenue": "ave av",
    "lane": "ln",
    "drive": "dr",
    "close": "cl",
    "court": "ct",
    "crescent": "cres cr",
    "gardens": "gdns",
    "grove": "gr grv",
    "place": "pl",
    "square": "sq",
    "terrace": "ter terr tce",
    "boulevard": "blvd",
    "highway": "hwy",
    "parkway": "pkwy",
    "circle": "cir",
    "way": "wy",
    "strasse": "str",
}
_SYNONYMS = {
    **_STREET_TYPES,
    "north": "n",
    "south": "s",
    "east": "e",
    "west": "w",
    "lamp": "light lights lighting streetlight streetlamp lamppost lantern",
    "drain": "gully gullies",
    "junction": "jnt jct jnc junc",
}
_USUAL = {other: usual for usual, others in _SYNONYMS.items() for other in others.split()}
_COMMON = frozenset(
    words(
        "a all an and are at be been by for from has have in is it its near no not number of off on opp opposite "
        "or out outside that the there this to was with"
    )
)


class AssetRow(NamedTuple):
    id: Any
    reference: str
    description: str | None
    street: str | None
    latitude: float | None
    longitude: float | None


class AssetMatch(NamedTuple):
    id: Any
    reference: str
    score: float
    reasons: tuple[str, ...]  # of "reference", "similar reference", "street", "description" and "nearby"
    metres: float | None


def _usual(word: str) -> str:
    if word.isdigit():
        return word.lstrip("0") or "0"
    return _USUAL.get(word) or (word.removesuffix("s") if len(word) > 3 and word not in _SYNONYMS else word)


def kind_of(description: str) -> str:
    """The words that say what it is: "litter bin", of "Litter bin 3 by the bus stop"."""
    return " ".join(takewhile(lambda word: word.isalpha() and word not in _COMMON, words(description)))


def names_kind(text: str, description: str) -> bool:
    """Whether the text says what the asset is. A pothole "outside the library" is not "Lamp 14 outside the library"."""
    return not set(map(_usual, kind_of(description).split())).isdisjoint(map(_usual, words(text[:MAX_CHARACTERS])))


def without_street(text: str, street: str) -> str:
    """The text without the street's name, which is no clue to the fault: "Lantern Road" is neither lamp nor road."""
    name, pieces = [_usual(word) for word in words(street)], text[:MAX_CHARACTERS].split()
    said = [[_usual(word) for word in words(piece)] for piece in pieces]
    size = len(street.split())
    for start in range(len(pieces)) if len(name) > 1 else ():
        if [word for piece in said[start : start + size] for word in piece] == name:
            leads_in = start > 0 and pieces[start - 1].lower() in ("on", "in", "at", "along")
            return " ".join(pieces[: start - leads_in] + pieces[start + size :])
    return text


class _Vocabulary:
    """Which entries hold each word, and how much that word tells."""

    def __init__(self, entries: Iterable[Iterable[str]]) -> None:
        import numpy as np

        holders = defaultdict(list)
        self.size = 0
        for entry in entries:
            for word in entry:
                holders[word].append(self.size)
            self.size += 1
        self.holders = {word: np.array(found, dtype=np.int32) for word, found in holders.items()}
        self._spellings = defaultdict(list)
        for word in holders:
            if len(word) >= 4 and word.isalpha():
                self._spellings[len(word)].append(word)

    def rarity(self, word: str) -> float:
        """Near 0 for a word in every entry, and 1 for a word in one."""
        return math.log(1 + self.size / len(self.holders[word])) / math.log(1 + self.size)

    def readings(self, word: str) -> list[tuple[str, float]]:
        """The known words that this may be, each with the trust it deserves."""
        if word in self.holders:
            return [(word, 1.0)]
        if len(word) < 4 or not word.isalpha() or word in _COMMON:
            return []
        from rapidfuzz import distance, process

        return [
            (known, 0.8)
            for length in range(len(word) - 1, len(word) + 2)
            for known, _, _ in process.extract(
                word, self._spellings.get(length, []), scorer=distance.OSA.distance, score_cutoff=1
            )
        ]


class AssetIndex:
    """Never changed once built, so threads can share it. Build another when the register changes."""

    def __init__(self, rows: Iterable[tuple[Any, ...]]) -> None:
        import numpy as np

        assets = list(map(AssetRow._make, rows))
        usual = functools.cache(_usual)
        self._ids = [asset.id for asset in assets]
        self._references = [asset.reference for asset in assets]
        self._by_reference = References(self._references)
        self._descriptions = _Vocabulary(set(map(usual, words(a.description or ""))) - _COMMON for a in assets)
        self._latitudes = np.array([asset.latitude for asset in assets], dtype=float)
        self._longitudes = np.array([asset.longitude for asset in assets], dtype=float)

        numbers: dict[str, int] = {}
        self._street_of = np.array([numbers.setdefault(a.street or "", len(numbers)) for a in assets], dtype=np.int32)
        self._street_names = [[usual(word) for word in words(street)] for street in numbers]
        self._streets = _Vocabulary(set(name) for name in self._street_names)

    def __len__(self) -> int:
        return len(self._ids)

    def search(
        self, text: str, near: tuple[float, float] | None = None, limit: int = 5, hint: str = ""
    ) -> list[AssetMatch]:
        """The likeliest assets, best first; none where nothing points to one. `near` is (latitude, longitude).

        Among equals, those whose description has a word of the `hint` come first.
        """
        import numpy as np

        typed = words(text[:MAX_CHARACTERS])[:MAX_WORDS]
        sentence = [_usual(word) for word in typed]
        heard = self._street_words(sentence)
        street_places = {place for places in heard.values() for place in places}
        evidence = {
            **self._reference_scores(typed, street_places),
            "street": self._street_scores(heard)[self._street_of],
            "description": self._description_scores(self._without_houses(sentence, street_places)),
            "nearby": self._no_scores(),
        }
        metres = None if near is None else self._metres_from(*map(float, near))
        if metres is not None:
            close = np.flatnonzero(metres <= NEARBY_METRES)
            evidence["nearby"][close] = MIN_SCORE + 5 / (1 + metres[close] / 30)
        scores = sum(evidence.values(), self._no_scores())
        rows = np.flatnonzero(scores >= MIN_SCORE)
        order = scores[rows].astype(float)
        order += 0.2 * (self._description_scores([_usual(word) for word in words(hint)])[rows] > 0)
        if metres is not None:
            # Among equals, such as two streets of one name, the nearer comes first however far it is.
            order += np.nan_to_num(0.1 / (1 + metres[rows] / 1000))
        return [
            AssetMatch(
                id=self._ids[row],
                reference=self._references[row],
                score=float(scores[row]),
                reasons=tuple(reason for reason, points in evidence.items() if points[row] > 0),
                metres=None if metres is None or np.isnan(metres[row]) else float(metres[row]),
            )
            for row in rows[np.argsort(-order, kind="stable")[: max(limit, 0)]]
        ]

    def _no_scores(self) -> np.ndarray:
        import numpy as np

        return np.zeros(len(self), dtype=np.float32)

    def _metres_from(self, latitude: float, longitude: float) -> np.ndarray:
        if not (abs(latitude) <= 90 and abs(longitude) <= 180):
            raise ValueError(f"({latitude}, {longitude}) is not a latitude and a longitude")
        return metres_from((latitude, longitude), self._latitudes, self._longitudes)

    def _reference_scores(self, typed: list[str], street_places: set[int]) -> dict[str, np.ndarray]:
        import numpy as np

        same, similar = self._no_scores(), self._no_scores()
        mentions = [mention for mention in self._by_reference.mentions(typed) if mention.rows]
        whole = [m.span for m in mentions if m.how in ("exact", "loose")]
        for mention in mentions:
            # "LC-12" is not meant where "LC-12-34" was found.
            if any(len(span) > len(mention.span) and set(mention.span) <= set(span) for span in whole):
                continue
            scores, rows = same if mention.how in ("exact", "loose") else similar, list(mention.rows)
            points = _points(mention, alone=len(mention.span) == len(typed))
            if mention.typed.isdigit() and mention.span.stop in street_places:  # "1200 Main St" is a house
                points = min(points, 2.5)
            scores[rows] = np.maximum(scores[rows], points)
        return {"reference": same, "similar reference": (similar - same).clip(min=0)}

    def _street_words(self, sentence: list[str]) -> dict[str, dict[int, float]]:
        """Where each word of a street's name stands in the sentence, and with what trust."""
        heard: dict[str, dict[int, float]] = defaultdict(dict)
        for place, word in enumerate(sentence):
            for known, trust in self._streets.readings(word):
                heard[known][place] = trust
            joined = _usual("".join(sentence[place : place + 2]))  # "Brad gate"
            if joined != word and joined in self._streets.holders:
                heard[joined].update({place: 0.9, place + 1: 0.9})
        return heard

    def _street_scores(self, heard: dict[str, dict[int, float]]) -> np.ndarray:
        import numpy as np

        telling = [word for word in heard if word not in _STREET_TYPES and word not in _COMMON]
        streets = {street for word in telling for street in self._streets.holders[word].tolist()}
        scores = np.zeros(len(self._street_names), dtype=np.float32)
        for street in streets:
            scores[street] = self._street_score(self._street_names[street], heard)
        return scores

    def _street_score(self, name: list[str], heard: dict[str, dict[int, float]]) -> float:
        """Most for the whole name in its order: "Mill Lane" is not "the lane by the mill"."""
        weights = [0.3 if word in _STREET_TYPES or word in _COMMON or word.isdigit() else 1 for word in name]
        present = [weight * max(heard[w].values()) for w, weight in zip(name, weights, strict=True) if w in heard]
        share = sum(present) / sum(weights)
        in_order = sum(
            any(place + 1 in heard.get(second, ()) for place in heard.get(first, ()))
            for first, second in pairwise(name)
        )
        return share**2 * (3 + 3 * (in_order + 0.5) / (len(name) - 0.5) + 0.5 * in_order)

    def _without_houses(self, sentence: list[str], street_places: set[int]) -> list[str]:
        """In "outside 14 Mill Road" the number is a house's. In "lamp no. 14 Mill Road" it is the lamp's."""
        kept: list[str] = []
        for place, word in enumerate(sentence):
            before = kept[-1] if kept else ""
            numbers_an_asset = before in self._descriptions.holders
            if word not in ("no", "number") and (
                numbers_an_asset or not word.isdigit() or place + 1 not in street_places
            ):
                kept.append(word)
        return kept

    def _description_scores(self, sentence: list[str]) -> np.ndarray:
        import numpy as np

        scores = self._no_scores()
        trusted = dict(r for word in dict.fromkeys(sentence) for r in self._descriptions.readings(word))
        for word, trust in trusted.items():
            # A number tells the assets of one street apart, however common it is in the town.
            points = 2.5 if word.isdigit() else 0.5 + 2.5 * self._descriptions.rarity(word)
            scores[self._descriptions.holders[word]] += trust * points
        return np.minimum(scores, 12)


def _points(mention: Mention, *, alone: bool) -> float:
    """A short bare number is more often a house or a lamp's number in its street than a reference."""
    typed = mention.typed
    distinctive = alone or len(typed) >= 4 or not (typed.isdigit() or typed.isalpha())
    if typed.isalpha() and not alone:
        return 4 if len(typed) >= 4 else 0
    if mention.how in ("swap", "typo"):
        # A reference has few swaps and many wrong characters, so any one swap is the likelier.
        return (1.5 if typed.isdigit() else 5) + (0.5 if mention.how == "swap" else 0)
    if mention.how == "number":
        return 8 if distinctive else 2
    if not distinctive:
        return 2.5
    return (30 if mention.how == "exact" else 27) - (15 if typed.isdigit() else 0)
