"""The admin pages that join the ledger's records to the catalogue."""

from portal.admin import permissions, providers

__all__ = ["permissions", "providers"]
