"""Positions, and distances within a town, over which the earth is flat enough."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from recovery.errors import Invalid

Position = tuple[float, float]  # latitude, longitude

METRES_PER_DEGREE = 111_195
HALF_A_POSITION = "A position needs both a latitude and a longitude."


def metres_from(here: Position, latitude: Any, longitude: Any) -> Any:
    """To one position, or to each of many that are given as two NumPy arrays."""
    east = (longitude - here[1]) * math.cos(math.radians(here[0]))
    return METRES_PER_DEGREE * ((latitude - here[0]) ** 2 + east**2) ** 0.5


def box_around(here: Position, metres: float) -> dict[str, tuple[float, float]]:
    """As a filter for rows with a latitude and a longitude."""
    high = metres / METRES_PER_DEGREE
    wide = high / max(math.cos(math.radians(here[0])), 0.01)
    return {"latitude__range": (here[0] - high, here[0] + high), "longitude__range": (here[1] - wide, here[1] + wide)}


def middle(positions: Sequence[Position]) -> Position:
    return sum(one[0] for one in positions) / len(positions), sum(one[1] for one in positions) / len(positions)


def nearest(here: Position, positions: Iterable[Position]) -> Position:
    return min(positions, key=lambda one: metres_from(here, *one))


def closest(these: Sequence[Position], those: Sequence[Position]) -> tuple[float, Position]:
    """How near two streets or points come to each other, and where on the first."""
    here = nearest(middle(those), these)
    for _ in range(3):  # each step comes closer, and comparing every pair would be slow for two long roads
        there = nearest(here, those)
        here = nearest(there, these)
    return metres_from(here, *there), here


def clusters(positions: Iterable[Position], metres: float) -> list[list[Position]]:
    """Groups that are further than this from each other, largest first."""
    cells = defaultdict(list)
    for position in positions:
        cells[cell_of(position, metres)].append(position)
    groups = []
    while cells:
        reached, group = [next(iter(cells))], []
        while reached:
            row, column = reached.pop()
            if found := cells.pop((row, column), None):
                group += found
                reached += [(row + up, column + along) for up in (-1, 0, 1) for along in (-1, 0, 1)]
        groups.append(group)
    return sorted(groups, key=len, reverse=True)


def cell_of(position: Position, metres: float) -> tuple[int, int]:
    """Its cell in a grid, whose cells are square at the latitude of London."""
    size = metres / METRES_PER_DEGREE
    return int(position[0] // size), int(position[1] * 0.62 // size)


def position_of(latitude: float | None, longitude: float | None) -> Position | None:
    if latitude is not None and longitude is not None:
        return latitude, longitude
    if (latitude, longitude) != (None, None):
        raise Invalid({"latitude": HALF_A_POSITION})
    return None
