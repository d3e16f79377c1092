"""The routes that machines watch."""

from collections.abc import Callable

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse
from django.urls import resolve
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from portal.monitoring.metrics import Ledger
from recovery import clock
from recovery.database import pending_migrations

_PATHS = {"/livez", "/readyz", "/healthz", "/metrics"}
_migrated = False


def answer_monitors_first(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Monitors call a host by its own address over plain HTTP, which the rest of the portal turns away."""
    return lambda request: resolve(request.path).func(request) if request.path in _PATHS else get_response(request)


def live(request: HttpRequest) -> HttpResponse:
    """It asks nothing of the database, since restarting this process would not bring that back."""
    return _answer(200, "ok")


def ready(request: HttpRequest) -> HttpResponse:
    """Whether this process can take requests. That needs PostgreSQL, but not Redis, a provider or a lifted fence."""
    global _migrated
    try:
        clock.now()
        _migrated = _migrated or not pending_migrations()
    except (DatabaseError, InterfaceError):
        return _answer(503, "The database does not answer.")
    return _answer(200, "ok") if _migrated else _answer(503, "The database needs `streetdesk migrate`.")


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKENS:
        return _answer(404, "Metrics are off until STREETDESK_METRICS_TOKEN is set.")
    given = request.headers.get("Authorization", "")
    if not any(constant_time_compare(given, f"Bearer {token}") for token in settings.METRICS_TOKENS):
        return _answer(401, "Send the metrics token, as Authorization: Bearer <token>.", {"WWW-Authenticate": "Bearer"})
    try:
        return HttpResponse(generate_latest(Ledger()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
    except (DatabaseError, InterfaceError):
        return _answer(503, "The database does not answer.")


def _answer(status: int, text: str, headers: dict[str, str] | None = None) -> HttpResponse:
    return HttpResponse(text, status=status, content_type="text/plain", headers=headers)
