"""Compares the ledger with a provider's own records. It only reads there, and opens each case once."""

from recovery.audit.comparison import compare, providers_of
from recovery.audit.findings import Finding, Kind, Summary

__all__ = ["Finding", "Kind", "Summary", "compare", "providers_of"]
