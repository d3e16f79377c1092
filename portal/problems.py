"""Shows a refusal as a page, or under /api/ as an RFC 9457 problem."""

import sys
import threading
from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.contrib.sessions.exceptions import SessionInterrupted
from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults

from recovery.authority.rates import TooManyRequests
from recovery.errors import AlreadyReported, Invalid, Refusal

MEDIA_TYPE = "application/problem+json"


def problem(status: int, code: str, detail: str, **more: object) -> JsonResponse:
    body = {"type": f"urn:streetdesk:{code}", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return JsonResponse(body | more, status=status, content_type=MEDIA_TYPE)


def problem_for(refusal: Refusal) -> JsonResponse:
    more: dict[str, object] = {}
    if isinstance(refusal, Invalid):
        more = {"errors": refusal.faults}
    elif isinstance(refusal, AlreadyReported):
        more = {"operation_id": refusal.earlier.id, "reference": refusal.earlier.reference}
    return problem(refusal.status, refusal.code, str(refusal), **more)


class TooLarge(Refusal):
    status = 413
    code = "too-large"


class DatabaseAway(Refusal):
    status = 503
    code = "unavailable"
    retry_after = 30

    def __init__(self) -> None:
        super().__init__("The database does not answer. It is safe to repeat exactly the same request.")


def as_refusal(error: Exception) -> Refusal | None:
    if isinstance(error, RequestDataTooBig):
        return TooLarge(f"A request can have {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes at most.")
    if isinstance(error, OperationalError | InterfaceError):
        return DatabaseAway()
    return error if isinstance(error, Refusal) else None


def show(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    response: HttpResponse
    if _is_api(request):
        response = problem_for(refusal)
    elif isinstance(refusal, DatabaseAway):  # rendered without the request, as the context processors need the database
        page = render_to_string("503.html", {"was_sending": request.method not in ("GET", "HEAD")})
        response = HttpResponse(page, status=refusal.status)
    else:
        response = render(request, "refusal.html", {"refusal": refusal}, status=refusal.status)
    if isinstance(refusal, DatabaseAway | TooManyRequests):
        response["Retry-After"] = str(refusal.retry_after)
    if isinstance(refusal, DatabaseAway):
        add_never_cache_headers(response)
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's handler500. What middleware or an error page raises comes here, past `process_exception`."""
    error = sys.exception()
    refusal = as_refusal(error) if isinstance(error, Exception) else None
    return show(request, refusal) if refusal else defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django's handler400. It reports a session that it could not save as one that was deleted."""
    cause: BaseException | None = exception
    while cause and isinstance(exception, SessionInterrupted):
        if isinstance(cause, OperationalError):
            return show(request, DatabaseAway())
        cause = cause.__context__
    return defaults.bad_request(request, exception)


class DatabaseFirst:
    """Connects before anything else does, or the session, the view and the template would each wait in turn."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.was_away = False
        self.trying = threading.Lock()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request) if self._answers() else show(request, DatabaseAway())

    def _answers(self) -> bool:
        if not self.was_away:
            return self._connect()
        # One request waits for it to come back. If all did, polls would take every thread and pages would queue.
        if not self.trying.acquire(blocking=False):
            return False
        try:
            return self._connect()
        finally:
            self.trying.release()

    def _connect(self) -> bool:
        try:
            connection.ensure_connection()
        except (OperationalError, InterfaceError):
            self.was_away = True
            return False
        self.was_away = False
        return True


class ProblemMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if _is_api(request) and response.status_code >= 400 and response.get("Content-Type") != MEDIA_TYPE:
            status = HTTPStatus(response.status_code)  # Django's own answer, such as to an unknown route
            allowed = response.get("Allow")
            response = problem(status, status.phrase.lower().replace(" ", "-"), f"{status.description}.")
            if allowed:
                response["Allow"] = allowed
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        refusal = as_refusal(error)
        return None if refusal is None else show(request, refusal)


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")
