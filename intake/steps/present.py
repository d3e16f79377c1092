"""What a request says now: its own payload, with its confirmed corrections laid over it."""

from typing import Any

from intake import catalogue
from intake.reports import Report
from recovery.models import Operation
from recovery.rules.states import Action, State


def content(request: Operation) -> dict[str, Any]:
    """The asset and category outlast erasure, since each operation has them as fields."""
    corrections = request.steps.filter(action=Action.AMEND, state=State.CONFIRMED).select_related("payload")
    merged: dict[str, Any] = {}
    for operation in [request, *corrections.order_by("created_at")]:
        merged |= operation.content | {"asset": operation.asset, "category": operation.category}
    return merged


def report(request: Operation, values: dict[str, Any]) -> Report:
    """The report that would freeze these values. A place that came from the register is left to the register."""
    location = values.get("location") or {}
    asset = catalogue.find_asset(request.organization, values["asset"]) if values["asset"] else None
    address, position = location.get("address", ""), (location.get("latitude"), location.get("longitude"))
    if asset and address == asset.street:
        address = ""
    if asset and position == (asset.latitude, asset.longitude):
        position = (None, None)
    return Report(
        unit=request.unit.code,
        asset=values["asset"],
        category=values["category"],
        description=values.get("description", ""),
        address=address,
        latitude=position[0],
        longitude=position[1],
        attributes=values.get("attributes") or {},
    )
