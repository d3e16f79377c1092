"""Open311 GeoReport v2. It has no idempotency key, so a request is sent once and found again by our reference."""

from recovery.providers.open311.lookups import look_up, read_request
from recovery.providers.open311.writes import read_write_reply, write_request

__all__ = ["look_up", "read_request", "read_write_reply", "write_request"]
