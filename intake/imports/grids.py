"""Converts from a named coordinate system to GPS latitude and longitude (WGS 84)."""

from intake.imports.coordinates import Point
from intake.imports.options import BadFile, BadRow
from intake.imports.tally import quote

FLAG = "--crs EPSG:CODE"
MARGIN = 0.5  # degrees; a city on the edge of a zone uses one grid for all of its streets


class Grid:
    def __init__(self, code: str) -> None:
        import pyproj  # slow to load, and most files are in degrees already

        code = code.strip().upper()
        authority, _, number = code.rpartition(":")
        try:
            system = pyproj.CRS.from_authority(authority or "EPSG", number.strip())
            if not (system.is_projected or system.is_geographic):
                raise BadFile(f"{quote(code)} is {system.name}, which does not give places on a map.", FLAG)
            self._transformer = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True, allow_ballpark=False)
        except pyproj.exceptions.ProjError:
            message = f"{quote(code)} is no coordinate system that can be converted. Give a code such as EPSG:27700."
            raise BadFile(message, FLAG) from None
        self.name, self.is_projected, self._area = system.name, system.is_projected, system.area_of_use

    def convert(self, x: float, y: float) -> Point:
        if self.is_projected and abs(x) <= 180 and abs(y) <= 180:
            raise BadRow(f"{x:g}, {y:g} looks like degrees, not like a place in {self.name}.")
        longitude, latitude = self._transformer.transform(x, y)
        if not self._covers(latitude, longitude):
            raise BadRow(f"{x:.10g}, {y:.10g} is outside the area of {self.name}.")
        return round(latitude, 7), round(longitude, 7)

    def _covers(self, latitude: float, longitude: float) -> bool:
        west, south, east, north = self._area.bounds if self._area else (-180, -90, 180, 90)
        span = (east - west) % 360 or 360  # an area may cross the date line
        return south - MARGIN <= latitude <= north + MARGIN and (longitude - west + MARGIN) % 360 <= span + 2 * MARGIN
