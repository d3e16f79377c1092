"""What the audit writes. Each function says whether it opened a case, and writes nothing a second time."""

import uuid
from dataclasses import replace

from recovery.ledger import typed_numbers
from recovery.ledger.batch import Entry
from recovery.ledger.evidence import RequestIds, is_news, judge, weigh
from recovery.ledger.receipts import take_receipt
from recovery.ledger.unit_of_work import locked_entry
from recovery.models import Evidence, Operation, Provider, RepairStatus, Source
from recovery.rules.outcomes import Outcome, Receipt, Result
from recovery.rules.reasons import Reason
from recovery.rules.states import CLAIMS, ENDED_UNCONFIRMED, Action, ClosedAs


def take_records(*, operation: Operation, result: Result, ours: Receipt) -> tuple[Operation, Result, bool]:
    """Returns the operation as it is now, the result as judged, and whether that held it."""
    with locked_entry(operation) as entry:
        operation = entry.operation
        if result.outcome in (Outcome.TOKEN, Outcome.UNKNOWN) and said_to_be_absent(operation):
            # With a number or without, the record shows that the ledger's word is wrong.
            result = replace(result, outcome=Outcome.RECEIPT, reason=Reason.RECEIPT, receipts=(ours,))
        result = judge(operation, result, RequestIds(entry.batch, result.receipts))
        revision = operation.revision
        if _is_news(operation, result):
            weigh(entry, result, source=Source.AUDIT)
    return operation, result, operation.events.filter(revision__gt=revision, held=True).exists()


def queue_record(*, provider: Provider, result: Result) -> bool:
    """A record that names no operation of this provider's."""
    [receipt] = result.receipts
    same = provider.unmatched_receipts.filter(
        request_id=receipt.request_id or "", receipt__operation_id=receipt.operation_id
    )
    if same.exists() or _is_attached(provider, receipt):
        return False
    take_receipt(provider=provider, result=result, source=Source.AUDIT)
    return True


def hold_as_missing(*, operation: Operation, proven: bool = True) -> bool:
    """Without proof it may still be there: awaiting moderation, or under another number than the one that was typed."""
    seen, how = operation.revision, ClosedAs.PROVEN_ABSENT if proven else ClosedAs.UNKNOWABLE
    with locked_entry(operation) as entry:
        operation = entry.operation
        is_known = operation.is_missing or (not proven and (operation.missing_as or operation.number_wrong))
        if is_known or operation.revision != seen:
            return False
        if operation.number_check in CLAIMS:
            typed_numbers.take_back(entry)
        if operation.number_wrong and not proven:
            entry.hold(Reason.NUMBER_WRONG)
            return True
        reason = Reason.MISSING_AT_PROVIDER
        found = {"source": Source.AUDIT, "outcome": Outcome.EMPTY, "reason": reason, "created_at": entry.batch.now}
        entry.batch.add(Evidence(operation=operation, **found))
        mark_missing(entry, how)
        entry.hold(reason)
        return True


def found_by_number(*, operation: Operation) -> None:
    """That undoes no proof or finding: a provider that lost the request may have given its number out again."""
    if operation.missing_as == ClosedAs.UNKNOWABLE:
        with locked_entry(operation) as entry:
            entry.operation.missing_as = entry.operation.missing_as * entry.operation.is_missing
            (entry.hold if entry.operation.held_reason else entry.apply)(Reason.FOUND_AGAIN)


def mark_missing(entry: Entry, how: ClosedAs) -> None:
    """It stays confirmed, as that is what was recorded. Its confirmed corrections will go with a resubmission."""
    operation = entry.operation
    operation.missing_as = how
    operation.corrected = operation.steps.filter(action=Action.AMEND, settled_at=None).exists()
    RepairStatus.objects.filter(operation=operation).delete()


def said_to_be_absent(operation: Operation) -> bool:
    """Whether staff were told that it was not sent or not created, or that the question is closed."""
    return operation.state in ENDED_UNCONFIRMED or operation.is_missing or not operation.may_have_landed


def _is_attached(provider: Provider, receipt: Receipt) -> bool:
    """One that names another organization's operation goes to that operation, as a conflict."""
    try:
        evidence = Evidence.objects.filter(operation=uuid.UUID(receipt.operation_id), operation__provider=provider)
    except ValueError:
        return False
    return evidence.filter(outcome=Outcome.CONFLICT, request_id=receipt.request_id or "").exists()


def _is_news(operation: Operation, result: Result) -> bool:
    if result.outcome == Outcome.TOKEN:
        return operation.is_unsettled and not operation.provider_token
    return result.outcome != Outcome.UNKNOWN and is_news(operation, result)
