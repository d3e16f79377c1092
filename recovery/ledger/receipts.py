"""Receipts that answer none of our calls: pushed by the provider, or read from its records."""

import uuid
from contextlib import suppress
from dataclasses import asdict

from django.db import transaction

from recovery import clock, queries
from recovery.authority.access import Access
from recovery.authority.models import Role, Scope
from recovery.errors import Stale
from recovery.ledger.batch import Batch, Entry
from recovery.ledger.evidence import RequestIds, is_news, judge, weigh
from recovery.ledger.notes import required_note
from recovery.ledger.unit_of_work import locked
from recovery.models import Provider, Source, UnmatchedReceipt
from recovery.rules import payload
from recovery.rules.outcomes import Receipt, Result


def take_receipt(*, provider: Provider, result: Result, source: Source) -> None:
    """Store it with its operation, or queue it as unmatched. Taking the same one again changes nothing."""
    with locked(provider.pk) as batch:
        receipt = next(iter(result.receipts), None)
        entry = _entry_for(batch, receipt) if receipt else None
        if entry is None:
            _queue_unmatched(batch, receipt, result.body, source)
            return
        result = judge(entry.operation, result, RequestIds(batch.provider, result.receipts))
        if is_news(entry.operation, result):
            weigh(entry, result, source=source)


def acknowledge_unmatched(*, access: Access, receipt: UnmatchedReceipt, note: str) -> UnmatchedReceipt:
    access.require(Role.REVIEWER, Scope.REVIEW)
    note = required_note(note)
    with transaction.atomic():
        open_one = queries.unmatched_receipts(access).filter(pk=receipt.pk)
        if not open_one.update(acknowledged_by=access.user, acknowledged_at=clock.now(), note=note):
            raise Stale("Another reviewer has acknowledged this already.")
    return UnmatchedReceipt.objects.get(pk=receipt.pk)


def _entry_for(batch: Batch, receipt: Receipt) -> Entry | None:
    """Among this provider's own operations only: no provider can confirm, or hold, another's."""
    with suppress(ValueError):
        return next(iter(batch.enter([uuid.UUID(receipt.operation_id)])), None)
    return None


def _queue_unmatched(batch: Batch, receipt: Receipt | None, body: bytes, source: Source) -> None:
    identity = payload.canonical({"request": receipt.request_id, "of": receipt.operation_id}) if receipt else body
    UnmatchedReceipt.objects.get_or_create(
        provider=batch.provider,
        fingerprint=payload.digest(identity),
        defaults={
            "organization": batch.provider.organizations.filter(slug=receipt.organization).first() if receipt else None,
            "source": source,
            "request_id": (receipt.request_id or "") if receipt else "",
            "receipt": asdict(receipt) if receipt else None,
            "body_sha256": payload.digest(body),
            "body": body,
            "created_at": batch.now,
        },
    )
