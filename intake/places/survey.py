"""Collects what a file says is where, and works out the gazetteer's entries from it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from intake.places.entries import Kind, Known
from intake.places.positions import Position, cell_of, clusters, metres_from, middle, nearest
from intake.places.wording import have_two_parts, houses_in, key_of, numbers_for, postcode_key

LONGEST_NAME = 200
STREETS_APART = 300  # metres between two stretches of one name that make them two streets
JUNCTIONS_APART = 40  # a dual carriageway crosses a street twice, at one junction
COURSE_STEP = 30
LOCALITY_REACH = 2000


class Address(NamedTuple):
    number: str
    street: str
    position: Position
    postcode: str
    locality: str


class Survey:
    def __init__(self) -> None:
        self._names: dict[str, Counter[str]] = defaultdict(Counter)  # each street's spellings
        self._lines: dict[str, list[Position]] = defaultdict(list)
        self._addresses: dict[str, list[Address]] = defaultdict(list)
        self._junctions: dict[tuple[str, str], list[Position]] = defaultdict(list)
        self._postcodes: dict[str, list[Position]] = defaultdict(list)
        self._localities: dict[str, list[Position]] = defaultdict(list)
        self._landmarks: list[Known] = []
        self._centres: dict[tuple[int, int], list[Known]] = defaultdict(list)  # localities, by the cells near them

    def street(self, name: str, positions: Iterable[Position]) -> None:
        if key := _key(name):
            self._names[key][name] += 1
            self._lines[key] += positions

    def junction(self, streets: Iterable[str], position: Position) -> None:
        keys = sorted({key for name in streets if (key := _key(name))})
        for pair in combinations(keys, 2):
            self._junctions[pair].append(position)

    def address(self, number: str, street: str, position: Position, postcode: str = "", locality: str = "") -> None:
        if key := _key(street):
            self._names[key][street] += 0 if key in self._lines else 1
            self._addresses[key].append(Address(number, street, position, postcode, locality))
        self.postcode(postcode, position)

    def postcode(self, postcode: str, position: Position) -> None:
        if 3 <= len(postcode) <= 10:
            self._postcodes[postcode.upper()].append(position)

    def landmark(self, name: str, position: Position, sort: str = "", also: Iterable[str] = ()) -> None:
        for key in dict.fromkeys(filter(None, map(_key, [name, *also]))):
            self._landmarks.append(Known(Kind.LANDMARK, name, key, *position, sort=sort))

    def locality(self, name: str, position: Position) -> None:
        if _key(name):
            self._localities[name].append(position)

    def entries(self) -> Iterator[Known]:
        """A street's addresses come together, so that they are stored together."""
        for name, positions in self._localities.items():
            for group in clusters(positions, LOCALITY_REACH):
                course = _thinned(group, STREETS_APART) if len(group) > 1 else []
                yield (centre := Known(Kind.LOCALITY, name, key_of(name), *middle(group), course=course))
                row, column = cell_of(middle(group), LOCALITY_REACH)
                for cell in ((row + up, column + along) for up in (-1, 0, 1) for along in (-1, 0, 1)):
                    self._centres[cell].append(centre)
        for key in self._names:
            yield from self._street_entries(key)
        for (first, second), positions in self._junctions.items():
            name = f"{self._name(first)} / {self._name(second)}"
            for group in clusters(positions, JUNCTIONS_APART):
                here = middle(group)
                yield Known(Kind.JUNCTION, name, first, *here, other=second, locality=self._locality_at(here))
        for landmark in self._landmarks:
            yield landmark._replace(locality=self._locality_at(*landmark.positions))
        for postcode, positions in self._postcodes.items():
            group = clusters(positions, LOCALITY_REACH)[0]  # a mistyped one must not drag it across town
            yield Known(Kind.POSTCODE, postcode, postcode_key(postcode), *middle(group), postcode=postcode)

    def _street_entries(self, key: str) -> Iterator[Known]:
        name, addresses, line = self._name(key), self._addresses.get(key, []), self._lines.get(key, [])
        towns = {address.position: address.locality for address in addresses}
        groups = clusters([*line, *towns], STREETS_APART)
        if not groups:
            yield Known(Kind.STREET, name, key, None, None)
        on_line, localities = set(line), dict[Position, str]()
        for group in groups:
            course = _thinned([one for one in group if one in on_line] or group, COURSE_STEP)
            here = nearest(middle(course), course)
            locality = next(filter(None, map(towns.get, group)), "") or self._locality_at(here)
            localities |= dict.fromkeys(group, locality)
            yield Known(Kind.STREET, name, key, *here, locality=locality, course=course)
        houses = [houses_in(address.number) for address in addresses]
        two_parts = have_two_parts(house for some in houses for house in some)
        seen = set()  # the flats and shops of one building
        for (number, _, here, postcode, locality), some in zip(addresses, houses, strict=True):
            if some and (spot := (number, cell_of(here, COURSE_STEP))) not in seen:
                seen.add(spot)
                numbers, locality = numbers_for(some, two_parts=two_parts), locality or localities[here]
                yield Known(Kind.ADDRESS, f"{number} {name}", key, *here, "", numbers, "", postcode.upper(), locality)

    def _name(self, key: str) -> str:
        return self._names[key].most_common(1)[0][0]

    def _locality_at(self, here: Position) -> str:
        near = self._centres.get(cell_of(here, LOCALITY_REACH), [])
        return min(near, key=lambda one: metres_from(here, one.latitude, one.longitude)).name if near else ""


def _key(name: str) -> str:
    return key_of(name) if len(name) <= LONGEST_NAME else ""


def _thinned(positions: list[Position], metres: float) -> list[Position]:
    kept = {cell_of(position, metres): position for position in positions}
    return [(round(north, 6), round(east, 6)) for north, east in kept.values()]
