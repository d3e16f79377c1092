from recovery.models.attempt import Attempt
from recovery.models.history import Event, Evidence, RawEvidence, Source
from recovery.models.operation import Operation, Payload
from recovery.models.provider import Contract, Outage, Provider, Route, SwitchChange, Switches
from recovery.models.repair import RepairStatus
from recovery.models.unmatched import UnmatchedReceipt

__all__ = [
    "Attempt",
    "Contract",
    "Event",
    "Evidence",
    "Operation",
    "Outage",
    "Payload",
    "Provider",
    "RawEvidence",
    "RepairStatus",
    "Route",
    "Source",
    "SwitchChange",
    "Switches",
    "UnmatchedReceipt",
]
