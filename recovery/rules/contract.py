"""The terms of a provider file: where the provider is, what it promises, and what Streetdesk may spend on it."""

import ipaddress
import tomllib
from datetime import timedelta
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

YEAR = 366 * 86400
# How long a worker has, after a call's deadline, to record its result.
LEASE_MARGIN = 3

Seconds = Annotated[float, Field(gt=0, le=YEAR)]
SecondsOrZero = Annotated[float, Field(ge=0, le=YEAR)]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class InvalidProviderFile(ValueError):
    pass


class _Table(BaseModel):
    # A misspelt key must not silently mean "not offered".
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, str_strip_whitespace=True)


class NothingCreated(_Table):
    """An Open311 error that this provider documents as creating nothing. The standard promises that of none."""

    status: Annotated[int, Field(ge=400, le=599)]
    means: Literal["invalid", "busy", "forbidden"]
    code: str | int | None = None  # the error's own code
    text: str = ""  # a part of its description, in any letter case


class Offers(_Table):
    verified: str = ""
    replay_window: SecondsOrZero | None = None
    lookup: bool = False
    absence_proven_after: SecondsOrZero | None = None
    clock_skew: SecondsOrZero = 2
    listing: bool = True
    amendments: bool = True
    attachments: bool = True
    withdrawals: bool = True
    listed_after: SecondsOrZero | None = None  # how long the audit waits before it misses a confirmed request
    nothing_created: Annotated[tuple[NothingCreated, ...], Field(strict=False)] = ()
    updates: bool = False  # mySociety's servicerequestupdates, which carry amendments
    service_object_id: bool = False  # CitySDK's field for the asset


class Budget(_Table):
    call_timeout: Annotated[float, Field(gt=0, le=300)] = 10
    replays: Annotated[int, Field(ge=0, le=100)] = 1
    lookups: Annotated[int, Field(ge=0, le=100)] = 2
    recovery_window: Seconds = 300
    approval_lifetime: Seconds = 86400
    max_in_flight: Annotated[int, Field(ge=1, le=1000)] = 8
    pause_after: Annotated[int, Field(ge=0)] = 5
    token_window: Seconds = 7 * 86400
    search_pages: Annotated[int, Field(ge=1, le=1000)] = 50


class Terms(_Table):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=50)]
    protocol: Literal["intake-v1", "open311"]
    url: str
    write_token_env: VariableName
    read_token_env: VariableName | None = None
    webhook_secret_env: VariableName | None = None
    format: Literal["json", "xml"] = "json"
    jurisdiction_id: str = ""
    offers: Offers = Field(default=Offers(), alias="contract")
    budget: Budget = Budget()

    @model_validator(mode="after")
    def _check_protocol(self) -> Self:
        of_open311 = {
            "format": self.format != "json",
            "jurisdiction_id": self.jurisdiction_id,
            "contract.nothing_created": self.offers.nothing_created,
            "contract.updates": self.offers.updates,
            "contract.service_object_id": self.offers.service_object_id,
        }
        if self.protocol != "open311" and (given := [name for name, value in of_open311.items() if value]):
            raise ValueError(f"only Open311 takes {' and '.join(given)}")
        return self

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in url:
            raise ValueError("must be an address such as https://intake.example.org")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("must hold no user name, password, query or fragment")
        if parts.scheme == "http" and not is_loopback(parts.hostname):
            raise ValueError("must use https, unless the provider runs on this host")
        return url.rstrip("/")

    @property
    def lease(self) -> timedelta:
        return timedelta(seconds=self.budget.call_timeout + LEASE_MARGIN)

    @property
    def has_keys(self) -> bool:
        """Open311 carries neither a key nor a delivery deadline, whatever a file claims."""
        return self.protocol == "intake-v1"

    @property
    def key_lifetime(self) -> timedelta | None:
        """How long after the first claim a repeated key is sure to be recognized."""
        if not (self.has_keys and self.offers.replay_window):
            return None
        return timedelta(seconds=self.offers.replay_window - self.offers.clock_skew)

    @property
    def absence_delay(self) -> timedelta | None:
        """How long after a write's Deliver-By an empty lookup becomes proof."""
        if not (self.has_keys and self.offers.lookup) or self.offers.absence_proven_after is None:
            return None
        return timedelta(seconds=self.offers.absence_proven_after + self.offers.clock_skew)

    @property
    def listing_delay(self) -> timedelta:
        """How long a confirmed request may be absent from the provider's list."""
        return timedelta(seconds=max(self.offers.listed_after or 0, self.offers.absence_proven_after or 0))

    @property
    def allows_replay(self) -> bool:
        return bool(self.offers.verified) and (self.key_lifetime is not None or self.absence_delay is not None)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def parse(file: bytes) -> Terms:
    try:
        return Terms.model_validate(tomllib.loads(file.decode("utf-8-sig")))
    except ValidationError as error:
        # The values are left out: someone may have pasted a secret where its name belongs.
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'protocol'}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise InvalidProviderFile("; ".join(faults)) from None
    except ValueError as error:
        raise InvalidProviderFile(f"not TOML in UTF-8: {error}") from None
