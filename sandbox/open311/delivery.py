"""Writes. There is no idempotency: the same form twice makes two requests."""

import hmac
import re
import uuid
from abc import abstractmethod
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from sandbox.open311.catalogue import SERVICES, ServiceType
from sandbox.open311.formats import NOT_XML, busy, error, is_offered, render
from sandbox.records import OPEN311, Record
from sandbox.service import Service
from sandbox.web import BadInput, Reply, Request, html_error, parse_time
from sandbox.writes import Delivery, deliver

LONGEST_DESCRIPTION = 4000
SHARED_FIELDS = "jurisdiction_id service_code description media_url email first_name last_name phone account_id"
ATTRIBUTE = re.compile(r"attribute\[[^\[\]]+\](\[\])?")


def post_request(service: Service, request: Request) -> Reply:
    return deliver(NewRequest(service, request, "request"))


def post_update(service: Service, request: Request) -> Reply:
    return deliver(Update(service, request, "update"))


class Form(Delivery):
    optional: str
    required: str

    def __init__(self, service: Service, request: Request, action: str) -> None:
        super().__init__(service, request, action)
        pairs = parse_qsl(request.body.decode(errors="replace"), keep_blank_values=True)
        self.api_key = dict(pairs).get("api_key", request.query.get("api_key", ""))
        pairs = [(name, value) for name, value in pairs if name != "api_key"]
        self.text = "\n".join([request.path, *(f"{name}={value}" for name, value in pairs)])
        self.fields: dict[str, Any] = {}
        for name, value in pairs:
            if name.endswith("[]"):
                self.fields.setdefault(name, []).append(value)
            else:
                self.fields[name] = value

    @abstractmethod
    def create(self) -> Record: ...

    @abstractmethod
    def acknowledge(self, record: Record) -> Reply: ...

    def refusal(self, kind: str) -> Reply:
        if kind == "busy":
            return busy(self.service, self.request)
        if kind == "forbidden":
            return error(self.request, 403, "The api_key is missing or wrong.")
        return error(self.request, 400, f"Not valid: the service does not accept this {self.action}.")

    def vague_error(self) -> Reply:
        return error(self.request, 400, f"The {self.action} could not be created.")

    def wrong_receipt(self, record: Record) -> Reply:
        """There is no hash to get wrong, so the id is."""
        return self.acknowledge(replace(record, id=0, request_id="SR-0"))

    def credential(self) -> str:
        return f"api_key={self.api_key}"

    def commit(self) -> Reply:
        if not is_offered(self.service, self.request):
            return html_error(404)
        if not hmac.compare_digest(self.api_key.encode(), self.service.secrets.write_token.encode()):
            return self.refusal("forbidden")
        try:
            self.validate()
            self.record = self.service.records.add(self.create())
        except BadInput as reason:
            return error(self.request, 400, f"Not valid: {reason}")
        # As a real server does: it stores a control character, and only then trips over it.
        return html_error(500) if NOT_XML.search(self.text) else self.acknowledge(self.record)

    def validate(self) -> None:
        if self.request.headers.get_content_type() != "application/x-www-form-urlencoded":
            raise BadInput("The body must be application/x-www-form-urlencoded.")
        known = f"{SHARED_FIELDS} {self.optional} {self.required}".split()
        if unknown := [name for name in self.fields if name not in known and not ATTRIBUTE.fullmatch(name)]:
            raise BadInput(f"Unknown field: {unknown[0]!r}.")
        if missing := [name for name in self.required.split() if not self.fields.get(name)]:
            raise BadInput(f"Missing: {', '.join(missing)}.")
        if len(self.fields.get("description", "")) > LONGEST_DESCRIPTION:
            raise BadInput(f"description is over {LONGEST_DESCRIPTION} characters.")

    def draft(self, **values: Any) -> Record:
        content: dict[str, Any] = {"text": self.text, "payload": self.fields, "payload_sha256": self.body_sha256}
        return Record(protocol=OPEN311, action=self.action, **content, **values)


class NewRequest(Form):
    required = "service_code"
    optional = "lat long address_string address_id device_id service_object_id service_object_type"

    def create(self) -> Record:
        fields, settings = self.fields, self.service.settings
        code = fields["service_code"]
        if code not in SERVICES and settings.strict_services:
            raise BadInput(f"Unknown service_code: {code!r}.")
        if not ((fields.get("lat") and fields.get("long")) or fields.get("address_string") or fields.get("address_id")):
            raise BadInput("Give lat and long, address_string or address_id.")
        service_type = SERVICES.get(code, ServiceType(code, code))
        for attribute in service_type.attributes:
            attribute.check(fields)
        record = self.draft(service_code=code, approved=not settings.moderation)
        if service_type.type == "batch" or self.fault.name == "token":
            wait = settings.token_delay if self.fault.delay is None else self.fault.delay
            return replace(record, token=uuid.uuid4().hex, numbered_at=record.created_at + wait)
        return replace(record, numbered_at=None) if service_type.type == "blackbox" else record

    def acknowledge(self, record: Record) -> Reply:
        row = {"service_notice": "Thank you. This is a sandbox, so nobody will come.", "account_id": None}
        if record.token:
            row["token"] = record.token
        elif record.numbered_at is not None:
            row["service_request_id"] = record.request_id
        return render(self.request, 201, "service_requests", [row])


class Update(Form):
    required = "service_request_id update_id updated_datetime status description"
    optional = "title"

    def create(self) -> Record:
        parse_time(self.fields["updated_datetime"], "updated_datetime")
        parent = self.service.records.request(self.fields["service_request_id"])
        if parent is None or parent.protocol != OPEN311:
            raise BadInput(f"There is no request {self.fields['service_request_id']!r}.")
        return self.draft(request_id=parent.request_id)

    def acknowledge(self, record: Record) -> Reply:
        return render(self.request, 201, "service_request_updates", [{"update_id": str(record.id)}])
