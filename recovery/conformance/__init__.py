"""Probes a test endpoint, to hold a provider file's claims against what the service does. It needs no ledger."""

from recovery.conformance.matrix import Row, Verdict
from recovery.conformance.probes import verify
from recovery.conformance.specimens import Blocked, Options

__all__ = ["Blocked", "Options", "Row", "Verdict", "verify"]
