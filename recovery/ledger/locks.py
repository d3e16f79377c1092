"""The ledger's locks. To rule out deadlock they are always taken in this order: asset, provider, operations."""

from django.db import connection

from recovery.models import Provider

# PostgreSQL ends a session that sits this long in a ledger transaction, so a frozen process keeps no lock.
_IDLE_LIMIT = "set_config('idle_in_transaction_session_timeout', '4s', true)"


def lock_asset(organization_id: int, asset: str) -> None:
    _lock(f"SELECT {_IDLE_LIMIT}, pg_advisory_xact_lock(%s, hashtext(%s))", [organization_id, asset])


def lock_provider(provider_id: int) -> Provider:
    """Serializes all changes to one provider's operations: its cap, its breaker and its request ids span them."""
    _lock(f"SELECT {_IDLE_LIMIT} FROM recovery_provider WHERE id = %s FOR NO KEY UPDATE", [provider_id])
    return Provider.objects.select_related("contract").get(pk=provider_id)


def _lock(sql: str, params: list[int | str]) -> None:
    if not connection.in_atomic_block:
        raise RuntimeError("A lock outside a transaction would protect nothing.")
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
