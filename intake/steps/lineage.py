"""A request can be replaced, or submitted again. What came with the first belongs to them all."""

from recovery.models import Operation


def back_from(request: Operation) -> list[Operation]:
    return [request, *back_from(request.original)] if request.original else [request]


def on_from(request: Operation) -> list[Operation]:
    later = request.resubmission
    return [request, *on_from(later)] if later else [request]
