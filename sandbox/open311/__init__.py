"""Open311 GeoReport v2, with mySociety's updates."""

from sandbox.open311 import lookups
from sandbox.open311.delivery import post_request, post_update
from sandbox.web import Route

FORMAT = r"\.(?:json|xml)"

ROUTES: list[Route] = [
    ("GET", rf"/open311/services{FORMAT}", lookups.services),
    ("GET", rf"/open311/services/(?P<service_code>[^/]+){FORMAT}", lookups.definition),
    ("POST", rf"/open311/requests{FORMAT}", post_request),
    ("GET", rf"/open311/requests{FORMAT}", lookups.search),
    ("GET", rf"/open311/requests/(?P<request_id>[^/]+){FORMAT}", lookups.one_request),
    ("GET", rf"/open311/tokens/(?P<token>[^/]+){FORMAT}", lookups.follow_token),
    ("POST", rf"/open311/servicerequestupdates{FORMAT}", post_update),
    ("GET", rf"/open311/servicerequestupdates{FORMAT}", lookups.updates),
]
