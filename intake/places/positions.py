"""Positions, and distances within a town, over which the earth is flat enough."""

import math
from typing import Any

from recovery.errors import Invalid

METRES_PER_DEGREE = 111_195
HALF_A_POSITION = "A position needs both a latitude and a longitude."


def metres_from(here: tuple[float, float], latitude: Any, longitude: Any) -> Any:
    """To one position, or to each of many that are given as two NumPy arrays."""
    east = (longitude - here[1]) * math.cos(math.radians(here[0]))
    return METRES_PER_DEGREE * ((latitude - here[0]) ** 2 + east**2) ** 0.5


def position_of(latitude: float | None, longitude: float | None) -> tuple[float, float] | None:
    if latitude is not None and longitude is not None:
        return latitude, longitude
    if (latitude, longitude) != (None, None):
        raise Invalid({"latitude": HALF_A_POSITION})
    return None
