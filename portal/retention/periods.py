"""Erases what has outlived its period."""

import logging
from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.db.models import Q

from intake.assistant.models import Example, Run
from intake.models import Caller, Draft
from portal.retention import copies, erasure
from portal.retention.copies import Erased
from recovery import clock
from recovery.ledger import erasures, fence_status
from recovery.models import Operation
from recovery.rules.states import Action

log = logging.getLogger(__name__)


class Cutoffs(NamedTuple):
    evidence: datetime
    text: datetime
    callers: datetime


def cutoffs() -> Cutoffs:
    now, periods = clock.now(), (settings.KEEP_EVIDENCE_DAYS, settings.KEEP_TEXT_DAYS, settings.KEEP_CALLERS_DAYS)
    evidence, text, callers = (now - timedelta(days=days) for days in periods)
    return Cutoffs(max(evidence, text), text, callers)  # a raw reply can quote the text, so it never outlives it


def _purge() -> Erased:
    before = cutoffs()
    erased = Erased({"raw replies": erasures.erase_evidence(before.evidence)})

    erased += copies.erase_text(Operation.objects.filter(settled_at__lt=before.text))
    erased += copies.erase_drafts(Draft.objects.filter(updated_at__lt=before.text))
    erased += copies.erase_stray_photos(before.text)
    erased += copies.erase_examples(Example.objects.filter(created_at__lt=before.text))
    erased["assistant runs"] += Run.objects.filter(draft=None, created_at__lt=before.text).delete()[0]

    # An e-mail's payload is the caller's address.
    erased += copies.erase_text(Operation.objects.filter(action=Action.EMAIL, settled_at__lt=before.callers))
    unsent = Q(operation=None) & ~Q(draft__updated_at__gte=before.callers)
    old = Q(operation__settled_at__lt=before.callers) | unsent
    return erased + copies.erase_callers(Caller.objects.filter(old, created_at__lt=before.callers))


def apply_retention() -> Erased:
    """A fence stops every period from ending, but not an erasure that a caller has asked for."""
    erased = erasure.finish_waiting()
    if not fence_status.is_fenced():
        erased += _purge()
    if erased:
        log.info("Retention erased %s", dict(erased))
    return erased
