from enum import StrEnum
from functools import partial
from typing import NamedTuple


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "FAULT"


class Finding(NamedTuple):
    level: Level
    subject: str
    text: str
    advice: str = ""


ok, warning, fault = (partial(Finding, level) for level in Level)
