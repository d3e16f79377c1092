"""The fictional services, and the check of their attributes."""

import re
from dataclasses import dataclass, field
from typing import Any

from sandbox.web import BadInput, parse_time


@dataclass(frozen=True)
class Attribute:
    code: str
    datatype: str
    description: str
    required: bool = False
    values: dict[str, str] = field(default_factory=dict)
    variable: bool = True  # False: a notice to read, not a question

    def definition(self, order: int) -> dict[str, Any]:
        values = [{"key": key, "name": name} for key, name in self.values.items()]
        return vars(self) | {"datatype_description": None, "order": order, "values": values}

    def check(self, fields: dict[str, Any]) -> None:
        name = f"attribute[{self.code}]"
        given = fields.get(f"{name}[]", []) if self.datatype == "multivaluelist" else [fields.get(name, "")]
        answers = [answer for answer in given if answer]
        if self.required and not answers:
            raise BadInput(f"{name} is required.")
        for answer in answers:
            if self.values and answer not in self.values:
                raise BadInput(f"{name} must be one of: {', '.join(self.values)}.")
            if self.datatype == "number" and not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", answer):
                raise BadInput(f"{name} must be a number.")
            if self.datatype == "datetime":
                parse_time(answer, name)


@dataclass(frozen=True)
class ServiceType:
    code: str
    name: str
    type: str = "realtime"
    attributes: tuple[Attribute, ...] = ()

    def summary(self) -> dict[str, Any]:
        return {
            "service_code": self.code,
            "service_name": self.name,
            "description": "A fictional service of Sandbox Town.",
            "metadata": bool(self.attributes),
            "type": self.type,
            "keywords": self.code.removeprefix("SBX-").lower(),
            "group": "Sandbox Town",
        }

    def definition(self) -> dict[str, Any]:
        attributes = [attribute.definition(order) for order, attribute in enumerate(self.attributes, start=1)]
        return {"service_code": self.code, "attributes": attributes}


POTHOLE = (
    Attribute("position", "singlevaluelist", "Where is it?", True, {"road": "In the road", "path": "On the pavement"}),
    Attribute("depth_cm", "number", "How deep is it, in centimetres?"),
    Attribute("nearby", "multivaluelist", "What is nearby?", values={"school": "A school", "stop": "A bus stop"}),
    Attribute("first_seen", "datetime", "When was it first seen?"),
)
SIGN = (
    Attribute("notice", "string", "Street name plates are replaced once a year.", variable=False),
    Attribute("wording", "string", "What does the sign say?", True),
    Attribute("damage", "text", "How is it damaged?"),
)
SERVICES = {
    service.code: service
    for service in (
        ServiceType("SBX-LAMP", "Street lamp out"),
        ServiceType("SBX-POTHOLE", "Pothole", attributes=POTHOLE),
        ServiceType("SBX-SIGN", "Damaged sign", attributes=SIGN),
        ServiceType("SBX-TREE", "Tree inspection", "batch"),
        ServiceType("SBX-LITTER", "Litter", "blackbox"),
    )
}
