"""Probes a test endpoint, to hold a provider file's claims against what the service does. It needs no ledger."""

from recovery.verifying.matrix import Row, Verdict
from recovery.verifying.probes import verify
from recovery.verifying.specimens import Blocked, Options

__all__ = ["Blocked", "Options", "Row", "Verdict", "verify"]
