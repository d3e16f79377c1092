"""The ledger's locks. To rule out deadlock they are taken in one order: asset, provider, operations.

The fence's lock and a token's row, where they are needed, come before the provider.
"""

from datetime import datetime
from typing import Any

from django.db import connection

from recovery import clock, prepared
from recovery.models import Provider

# PostgreSQL ends a session that sits this long in a ledger transaction, so a frozen process keeps no lock.
_IDLE_LIMIT = "set_config('idle_in_transaction_session_timeout', '4s', true)"
# Or PostgreSQL plans the prepared statements afresh for each list of ids, which takes longer than running them.
_ONE_PLAN = "set_config('plan_cache_mode', 'force_generic_plan', true)"


def lock_asset(organization_id: int, asset: str) -> datetime:
    """Returns the time at which the lock was had."""
    lock = f"SELECT {_IDLE_LIMIT}, pg_advisory_xact_lock(%s, hashtext(%s))"
    [(reading,)] = _lock(f"SELECT clock_timestamp() FROM ({lock}) locked", [organization_id, asset])
    return clock.now(reading)


def lock_provider(provider_id: int) -> None:
    """Serializes all changes to one provider's operations: its cap, its breaker and its request ids span them."""
    lock = f"SELECT {_IDLE_LIMIT}, {_ONE_PLAN} FROM recovery_provider WHERE id = %s FOR NO KEY UPDATE"
    if not _lock(lock, [provider_id]):
        raise Provider.DoesNotExist(f"There is no provider {provider_id}.")


def _lock(sql: str, params: list[int | str]) -> list[Any]:
    if not connection.in_atomic_block:
        raise RuntimeError("A lock outside a transaction would protect nothing.")
    return prepared.execute(sql, params)
