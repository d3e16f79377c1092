"""Distances within a town, over which the earth is flat enough."""

import math
from typing import Any

METRES_PER_DEGREE = 111_195


def metres_from(here: tuple[float, float], latitude: Any, longitude: Any) -> Any:
    """To one position, or to each of many that are given as two NumPy arrays."""
    east = (longitude - here[1]) * math.cos(math.radians(here[0]))
    return METRES_PER_DEGREE * ((latitude - here[0]) ** 2 + east**2) ** 0.5
