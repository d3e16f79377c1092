from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from recovery import clock


def healthz(request: HttpRequest) -> HttpResponse:
    """Whether this process can take requests. That needs PostgreSQL, but neither Redis nor a provider."""
    try:
        clock.now()
    except DatabaseError:
        return HttpResponse("The database does not answer.", status=503, content_type="text/plain")
    return HttpResponse("ok", content_type="text/plain")
