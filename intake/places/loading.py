"""Replaces one source's places. Until the transaction commits, everyone else reads the old ones."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from django.db import connection, transaction

from intake.places.entries import Kind, Known
from intake.places.models import Clue, Entry, Loaded, Shape, Source
from intake.places.vocabulary import DIRECTIONS, FILLERS, ORDINARY, STREET_TYPES
from intake.places.wording import near_spellings
from recovery.authority.models import Organization

_PLURALS = {Kind.ADDRESS: "addresses", Kind.LOCALITY: "localities"}


class Drawn(NamedTuple):
    layer: str
    name: str
    geometry: str  # GeoJSON
    west: float
    south: float
    east: float
    north: float

    @classmethod
    def of(cls, layer: str, name: str, kind: str, coordinates: list[Any], outline: list[Any]) -> "Drawn":
        """`kind` and `coordinates` are GeoJSON's, and `outline` has the points that bound them."""
        east, north = zip(*outline, strict=True)
        geometry = json.dumps({"type": kind, "coordinates": coordinates})
        return cls(layer, name, geometry, min(east), min(north), max(east), max(north))


@transaction.atomic
def replace(
    organization: Organization, origin: str, entries: Sequence[Known], shapes: Iterable[Drawn] | None = None
) -> Source:
    """Without `shapes` the source keeps its map, as the demo's town does when a list of addresses is imported."""
    # The row stays, and is locked: readers keep their way in, and two loads take turns.
    source, _ = Source.objects.update_or_create(
        organization=organization, origin=origin, defaults={"contents": contents_of(entries)}
    )
    rows = (one._replace(numbers=list(one.numbers), course=list(map(list, one.course))) for one in entries)
    _refill(Entry, source, Known._fields, rows)
    _refill(Clue, source, ("word", "kind", "key"), _clues(entries))
    if shapes is not None:
        _refill(Shape, source, Drawn._fields, shapes)
    if origin != Source.Origin.REGISTER:
        organization.place_sources.filter(origin=Source.Origin.REGISTER).delete()
        with connection.cursor() as cursor:  # or the first calls are planned for empty tables
            cursor.execute("ANALYZE (SKIP_LOCKED) places_entry, places_clue, places_shape")
    return source


def contents_of(entries: Iterable[Known]) -> str:
    counts = Counter(kind for kind, *_ in {(one.kind, one.name, one.position) for one in entries})
    names = {kind: kind if counts[kind] == 1 else _PLURALS.get(kind, f"{kind}s") for kind in Kind}
    return ", ".join(f"{counts[kind]:,} {names[kind]}" for kind in Kind if counts[kind])


def _refill(model: type[Loaded], source: Source, fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    model._default_manager.filter(source=source).delete()
    columns = ", ".join(f'"{name}"' for name in ("source_id", *fields))
    with connection.cursor() as cursor, cursor.copy(f"COPY {model._meta.db_table} ({columns}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row((source.pk, *row))


def _clues(entries: Iterable[Known]) -> Iterator[tuple[str, str, str]]:
    """A name's telling words, and near spellings of its rarest: a slip in any other word leaves that one whole."""
    names = {(one.kind, one.key) for one in entries if one.kind in (Kind.STREET, Kind.LANDMARK, Kind.LOCALITY)}
    uses = Counter(word for _, key in names for word in key.split())
    for kind, key in names:
        words = key.split()
        rarest = min(words, key=lambda word: (word in FILLERS | STREET_TYPES | DIRECTIONS, uses[word], -len(word)))
        clues = near_spellings(rarest) | {word for word in words if word not in ORDINARY}
        clues |= {first + second for first, second in pairwise(words) if rarest in (first, second)}  # "Churchyard"
        yield from ((clue, kind, key) for clue in clues)
