"""Loaded into the scenarios' workers. A first send whose text names one of these points stops its worker there."""

import signal
import threading
from functools import partial

from django.db import transaction

from recovery import ledger, providers

AFTER_CLAIM, AFTER_REPLY, BEFORE_COMMIT = "stop-after-claim", "stop-after-reply", "stop-before-commit"


def _stop_at(point, call):
    if call.kind == "send" and point.encode() in call.body:
        signal.pthread_kill(threading.get_ident(), signal.SIGSTOP)  # every thread stops, and this one at once


def install():
    perform = providers.perform

    def stopping_perform(call):
        _stop_at(AFTER_CLAIM, call)
        result = perform(call)
        _stop_at(AFTER_REPLY, call)
        return result

    def stopping(record, provider_id, results):
        with transaction.atomic():
            claimed = record(provider_id, results)
            for call, _ in results:
                _stop_at(BEFORE_COMMIT, call)
        return claimed

    providers.perform = stopping_perform
    ledger.record = partial(stopping, ledger.record)
    ledger.record_and_claim = partial(stopping, ledger.record_and_claim)
