"""Limits that hold for every route. Each refusal comes before the request does any work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from intake.steps import photos
from portal.problems import TooLarge, show
from recovery.authority import rates
from recovery.errors import Refusal


class LengthRequired(Refusal):
    status = 411
    code = "length-required"


class BadAddress(Refusal):
    status = 400
    code = "bad-request"


class SizeLimits(MiddlewareMixin):
    """Judges by the headers, so that a body past the limit is never read."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        refusal = _judge(request)
        return show(request, refusal) if refusal else None


class RateLimits(MiddlewareMixin):
    """Counts each person's pages. A token's requests are counted where it is authenticated."""

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        if settings.SESSION_COOKIE_NAME in request.COOKIES and request.user.is_authenticated:
            try:
                rates.meter.count(f"person:{request.user.pk}", settings.PAGES_PER_MINUTE)
            except rates.TooManyRequests as refusal:
                return show(request, refusal)
        return None


class Spool(TemporaryFileUploadHandler):
    """Django's handler for large uploads, but a full temporary folder is a refusal."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        with self._needing_room():
            super().new_file(*args, **kwargs)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        with self._needing_room():
            super().receive_data_chunk(raw_data, start)

    def file_complete(self, file_size: int) -> UploadedFile | None:
        with self._needing_room():
            return super().file_complete(file_size)

    @contextmanager
    def _needing_room(self) -> Iterator[None]:
        with photos.needing_room("The upload", "Tell an admin. Go back to carry on without it."):
            try:
                yield
            except OSError:
                with suppress(OSError):  # closing tries the write again, and removes the file even so
                    self.upload_interrupted()
                raise


def _judge(request: HttpRequest) -> Refusal | None:
    if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
        return BadAddress("The address holds a null character.")
    if "chunked" in request.headers.get("Transfer-Encoding", "").lower():  # Django would see an empty body
        return LengthRequired("Send the body with a Content-Length header, not in chunks.")
    length = request.META.get("CONTENT_LENGTH", "")
    is_upload = request.content_type == "multipart/form-data"
    limit = settings.UPLOAD_LIMIT if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if str(length).isdecimal() and int(length) > limit:
        return TooLarge(
            f"{'An upload' if is_upload else 'A request'} can have {limit // 2**20} MB ({limit:,} bytes) at most."
        )
    return None
