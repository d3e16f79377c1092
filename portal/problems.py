"""Shows a refusal as a page, or under /api/ as an RFC 9457 problem."""

from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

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


def as_refusal(error: Exception) -> Refusal | None:
    if isinstance(error, RequestDataTooBig):
        return TooLarge(f"A request can have {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes at most.")
    if isinstance(error, OperationalError | InterfaceError):
        return DatabaseAway("The database does not answer. It is safe to repeat exactly the same request.")
    return error if isinstance(error, Refusal) else None


def show(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if _is_api(request):
        return problem_for(refusal)
    if isinstance(refusal, DatabaseAway):  # the usual page would need the database for its header
        return HttpResponse(str(refusal), status=refusal.status, content_type="text/plain")
    return render(request, "refusal.html", {"refusal": refusal}, status=refusal.status)


class ProblemMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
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
