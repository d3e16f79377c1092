"""Weighs what a sentence mentions, and says which places it means."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from intake.places import vocabulary as v
from intake.places.entries import Certainty, FoundPlace, Kind, Known
from intake.places.mentions import SLIP, Mention
from intake.places.positions import Position, closest, metres_from, middle
from intake.places.sentence import Number, Sentence

# The more exactly a reading places the fault, the earlier it comes.
HOUSE, JUNCTION, LANDMARK, STREET, PART_OF_NAME, POSTCODE, GUESS, LOCALITY = 100, 90, 80, 65, 55, 50, 40, 20
SAME_PLACE = 60  # metres
CLOSE_BY = 150
TOO_MANY = 8  # with more schools than this, "the school" names no place
MOST_NAMESAKES = 100
UNKNOWN_HOUSE = "Number {} is not known, so this is the street."


class Candidate(NamedTuple):
    """One reading of some words, with every entry that fits it."""

    entries: list[Known]
    score: float
    words: frozenset[int]
    certainty: Certainty = Certainty.SURE
    note: str = ""
    house: str = ""  # a number that the entries do not have


class Reading:
    def __init__(self, sentence: Sentence, mentions: list[Mention]) -> None:
        self.sentence, self.mentions = sentence, mentions
        self.streets = [one for one in mentions if one.kind == Kind.STREET]
        self.postcodes, self.sorts = sentence.postcodes(), sentence.sorts()
        named = {at for one in self.streets if not one.is_faint for at in one.span}
        named |= {at for span in self.postcodes.values() if len(span) > 1 for at in span}
        spans = [*(one.span for one in self.streets), *self.postcodes.values()]
        self.houses = {span: sentence.house_for(span, named | set(span)) for span in spans}
        self._known: dict[tuple[str, str], list[Known]] = defaultdict(list)

    def numbers(self) -> list[str]:
        """Those of the addresses that it may mean."""
        return [key for number in self.sentence.numbers for key in _tries(number)] + [
            number.house.key for number in self.houses.values() if number
        ]

    def places(self, entries: Iterable[Known], near: Position | None) -> list[FoundPlace]:
        for entry in entries:
            self._known[entry.kind, entry.key].append(entry)
            self._known["sort", entry.sort].append(entry)
            self._known["in postcode", entry.postcode].append(entry)
        candidates = [*self._streets(), *self._junctions(), *self._stretches(), *self._landmarks(), *self._postcodes()]
        candidates = _merged(one for one in candidates if one.entries)
        # "Mill Road" is no street in "Mill Road School".
        candidates = [one for one in candidates if not any(_swallows(other, one) for other in candidates)]
        found = [place for one in candidates for place in self._settled(one, candidates, near)]
        return distinct(place for _, place in sorted(found, key=lambda pair: -pair[0])[:50])

    def _candidate(self, entries: list[Known], score: float, *mentions: Mention, also: Iterable[int] = ()) -> Candidate:
        words = frozenset(at for one in mentions for at in one.span).union(also)
        candidate = Candidate(entries, score - 3 * sum(one.slips + (not one.is_whole) for one in mentions), words)
        if loose := [one for one in mentions if one.slips >= SLIP or not one.is_whole or one.is_doubtful]:
            said = " and ".join(f"“{self.sentence.typed(one.span)}”" for one in loose)
            if any(one.is_doubtful for one in loose):
                note = f"This is the nearest name to {said}. Check it with the caller."
                return candidate._replace(certainty=Certainty.UNSURE, note=note)
            return candidate._replace(certainty=Certainty.LIKELY, note=f"Taken from {said}.")
        return candidate

    def _streets(self) -> Iterator[Candidate]:
        for street in self.streets:
            number, streets = self.houses[street.span], self._known[Kind.STREET, street.key]
            said = number or self.sentence.number_after(street.span)
            is_beside = number and number.span.stop == street.span.start
            if said and (not street.is_faint or (is_beside and self.sentence.next_key(street.span) not in v.FURNITURE)):
                houses, note = _houses(self._known[Kind.ADDRESS, street.key], said)
                if houses and not (street.is_faint and self.sentence.key(street.span.start) in v.UNITS):
                    score = (HOUSE if number else JUNCTION - 5) - abs(said.span.stop - street.span.start) / 10
                    yield _hedged(self._candidate(houses, score, street, also=said.span), note)
                    # The same street in another village, where the house is not known, may be the one that is meant.
                    streets = [one for one in streets if all(_apart(one, house) > CLOSE_BY for house in houses)]
            if street.is_faint:
                continue
            candidate = self._candidate(streets, GUESS if street.is_doubtful else STREET, street)
            if number:
                note = UNKNOWN_HOUSE.format(number.typed)
                candidate = _hedged(candidate, note)._replace(house=number.typed, score=candidate.score + 1)
                candidate = candidate._replace(words=candidate.words.union(number.span))
            elif any(self._is_another_street(one, street) for one in self.streets):
                candidate = _hedged(candidate, "Another street is named too.")
            yield candidate

    def _is_another_street(self, one: Mention, street: Mention) -> bool:
        is_apart = one.key != street.key and set(one.span).isdisjoint(street.span)
        return is_apart and not (one.is_faint or self.sentence.is_callers_own(one.span))

    def _crossings(self, first: Mention, second: Mention) -> list[Known]:
        low, high = sorted([first.key, second.key])
        return [one for one in self._known[Kind.JUNCTION, low] if one.other == high]

    def _stretches(self) -> Iterator[Candidate]:
        """ "Mill Road between Acorn Lane and High Street"."""
        for street, start, end in permutations(self.streets[:TOO_MANY], 3):
            if self.sentence.cue(start.span.start) == "between" and self.sentence.links(start.span, end.span):
                ends = [one for cross in (start, end) for one in self._crossings(street, cross)[:1]]
                names = [one.name for said in (street, start, end) for one in self._known[Kind.STREET, said.key][:1]]
                if len(ends) == 2 and len(set(names)) == 3:
                    here = middle([one.positions[0] for one in ends])
                    stretch = Known(Kind.STREET, "{} between {} and {}".format(*names), street.key, *here)
                    yield self._candidate([stretch], JUNCTION + 1, street, start, end)

    def _junctions(self) -> Iterator[Candidate]:
        sentence = self.sentence
        for first, second in combinations(sorted(self.streets, key=lambda one: one.span.start), 2):
            if first.key == second.key or first.span.stop > second.span.start:
                continue
            is_linked, mark = sentence.links(first.span, second.span), sentence.words[second.span.start].gap
            is_joined = is_linked and (first.span.stop < second.span.start or mark in ("/", "+"))
            if (first.is_faint or second.is_faint) and not is_joined:
                continue
            entries = self._crossings(first, second)
            if entries and (is_linked or any(word.key in v.MEETINGS for word in sentence.words)):
                yield self._candidate(entries, JUNCTION - (not is_linked), first, second)
            elif entries:
                note = "Both streets are named. Ask whether it is at their junction."
                candidate = self._candidate(entries, GUESS, first, second)
                yield candidate._replace(certainty=Certainty.UNSURE, note=note)
            elif is_joined and not (first.is_faint and second.is_faint):
                candidate = self._candidate(list(self._meetings(first, second)), JUNCTION - 12, first, second)
                yield _hedged(candidate, "No junction is known, so this is where the two streets come closest.")

    def _meetings(self, first: Mention, second: Mention) -> Iterator[Known]:
        these, those = (_placed(self._known[Kind.STREET, one.key]) for one in (first, second))
        for one, other in ((one, other) for one in these for other in those):
            if _apart(one, other) <= SAME_PLACE:
                _, here = closest(one.positions, other.positions)
                yield Known(Kind.JUNCTION, f"{one.name} / {other.name}", one.key, *here, locality=one.locality)

    def _landmarks(self) -> Iterator[Candidate]:
        for one in self.mentions:
            if one.kind == Kind.LOCALITY and one.is_whole:
                yield self._candidate(self._known[one.kind, one.key], LOCALITY, one)
            elif one.kind == Kind.LANDMARK:
                entries, score = self._known[one.kind, one.key], LANDMARK if one.is_whole else PART_OF_NAME
                own = [entry for entry in entries if entry.sort != "bus stop"]  # a stop is named after what is near
                yield self._candidate(own or entries, score - (not own), one)
        for sort, span in self.sorts:
            note = f"Taken from “{self.sentence.typed(span)}”."
            entries = list({(one.name, one.position): one for one in self._known["sort", sort]}.values())
            yield Candidate(entries, PART_OF_NAME, frozenset(span), Certainty.LIKELY, note)

    def _postcodes(self) -> Iterator[Candidate]:
        for key, span in self.postcodes.items():
            for postcode in self._known[Kind.POSTCODE, key]:
                yield Candidate([postcode], POSTCODE, frozenset(span))
                if number := self.houses[span]:
                    houses, note = _houses(self._known["in postcode", postcode.postcode], number)
                    yield _hedged(Candidate(houses, HOUSE - 10, frozenset([*span, *number.span])), note)

    def _settled(
        self, candidate: Candidate, candidates: list[Candidate], near: Position | None
    ) -> Iterator[tuple[float, FoundPlace]]:
        """Chooses among namesakes by whatever else the sentence names, or else by the caller's position."""
        entries, score, certainty, note = candidate.entries, candidate.score, candidate.certainty, candidate.note
        others = [one for one in candidates if one.words.isdisjoint(candidate.words) and len(one.entries) < 50]
        anchors = [entry for one in others for entry in _placed(one.entries)][:MOST_NAMESAKES]
        if not anchors and near:
            anchors, others = [Known(Kind.LOCALITY, "", "", *near)], []
        distances = _distances(entries, anchors)
        entries = sorted(entries, key=lambda one: distances.get(id(one), 0))
        first = entries[0]
        size = CLOSE_BY if first.sort in ("station", "bus stop") else SAME_PLACE  # these have several ways in
        rival = next((one for one in entries if _apart(first, one) > size), None)
        metres = distances.get(id(first))
        is_chosen = metres is not None and (not rival or distances.get(id(rival), 0) > 2 * metres + SAME_PLACE)
        kinds = {one.entries[0].kind for one in others}
        if first.kind == Kind.LANDMARK and metres is not None and kinds & {Kind.STREET, Kind.ADDRESS, Kind.JUNCTION}:
            score = max(score, LANDMARK - 5) if metres <= CLOSE_BY else min(score, GUESS)
            if metres > CLOSE_BY:
                is_chosen, certainty, note = False, Certainty.UNSURE, "It is not by the street that was named."
        elif metres is not None and kinds & {Kind.POSTCODE, Kind.LOCALITY} and first.kind != Kind.LOCALITY:
            score -= min(metres / 40, 45) if metres > 1000 else 0
        if is_chosen:
            entries = [first]
        elif rival:
            if len(entries) > TOO_MANY and candidate.score <= PART_OF_NAME and score < LANDMARK - 5:
                return
            certainty, note = Certainty.UNSURE, f"{note} More than one place fits. Ask which it is.".strip()
        span = range(min(candidate.words), max(candidate.words) + 1)
        score += len(candidate.words) / 10 - span.start / 5 - 50 * self.sentence.is_callers_own(span)
        for rank, entry in enumerate(entries[:TOO_MANY]):
            address = f"{candidate.house} {entry.name}".strip()
            yield score - rank / 1000, FoundPlace.of(entry, certainty, note, address)


def distinct(places: Iterable[FoundPlace]) -> list[FoundPlace]:
    kept: list[FoundPlace] = []
    for place in places:
        if not any(_is_same(place, other) for other in kept):
            kept.append(place)
    return kept


def _tries(number: Number) -> list[str]:
    return list(dict.fromkeys([number.house.key, number.house.without_letters.key, str(number.house.first)]))


def _houses(entries: list[Known], number: Number) -> tuple[list[Known], str]:
    """Those with this very number, or else those that include it, or else a neighbour with a note to say so."""
    for index, key in enumerate(_tries(number)):
        if found := [one for one in entries if key in one.numbers]:
            note = f"Number {number.typed} is not known, so this is the nearest." if index else ""
            own = [one for one in found if one.numbers[0] == key]
            return own + [one for one in found if all(_apart(one, house) > 1000 for house in own)], note
    return [], ""


def _hedged(candidate: Candidate, note: str) -> Candidate:
    if not note:
        return candidate
    certainty = Certainty.LIKELY if candidate.certainty == Certainty.SURE else candidate.certainty
    return candidate._replace(certainty=certainty, note=f"{candidate.note} {note}".strip())


def _merged(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Equal readings of the same words are namesakes: "42nd Street" fits West 42nd and East 42nd."""
    merged: dict[object, Candidate] = {}
    for one in candidates:
        alike = one.words, one.score, one.entries[0].kind
        merged[alike] = one._replace(entries=merged[alike].entries + one.entries) if alike in merged else one
    return list(merged.values())


def _swallows(longer: Candidate, shorter: Candidate) -> bool:
    if longer.entries[0].kind == Kind.JUNCTION:  # its streets stay, as later choices
        return shorter.entries[0].kind != Kind.STREET and shorter.words < longer.words
    return shorter.words < longer.words and longer.score > GUESS - 10


def _placed(entries: list[Known]) -> list[Known]:
    return [one for one in entries if one.position][:MOST_NAMESAKES]


def _apart(one: Known, other: Known) -> float:
    if not (one.position and other.position):
        return 0
    metres = metres_from(one.position, *other.position)
    if metres > 5000 or not (one.course or other.course):
        return metres
    return closest(one.positions, other.positions)[0]


def _distances(entries: list[Known], anchors: list[Known]) -> dict[int, float]:
    """From each entry, by its id, to the nearest anchor. Only the likeliest few are measured along their streets."""
    pairs = [(one, anchor) for one in entries if one.position for anchor in anchors]
    rough = sorted(((metres_from(a.positions[0], *b.positions[0]), n) for n, (a, b) in enumerate(pairs)), reverse=True)
    distances: dict[int, float] = {}
    for rank, (metres, index) in enumerate(rough):
        one, anchor = pairs[index]
        metres = _apart(one, anchor) if len(rough) - rank <= 40 else metres
        distances[id(one)] = min(metres, distances.get(id(one), metres))
    return distances


def _is_same(one: FoundPlace, other: FoundPlace) -> bool:
    if one.name.casefold() != other.name.casefold():
        return False
    return not (one.position and other.position) or metres_from(one.position, *other.position) <= SAME_PLACE
