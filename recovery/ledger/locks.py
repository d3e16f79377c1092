"""The ledger's locks. To rule out deadlock they are taken in one order: asset, provider, operations.

The fence's lock and a token's row, where they are needed, come before the provider.
"""

from django.db import connection
from django.db.models import QuerySet

from recovery import prepared
from recovery.models import Provider
from recovery.prepared import Slot

# PostgreSQL ends a session that sits this long in a ledger transaction, so a frozen process keeps no lock.
_IDLE_LIMIT = "set_config('idle_in_transaction_session_timeout', '4s', true)"
# Or PostgreSQL plans the prepared statements afresh for each list of ids, which takes longer than running them.
_ONE_PLAN = "set_config('plan_cache_mode', 'force_generic_plan', true)"


def lock_asset(organization_id: int, asset: str) -> None:
    _lock(f"SELECT {_IDLE_LIMIT}, pg_advisory_xact_lock(%s, hashtext(%s))", [organization_id, asset])


def lock_provider(provider_id: int) -> Provider:
    """Serializes all changes to one provider's operations: its cap, its breaker and its request ids span them."""
    _lock(f"SELECT {_IDLE_LIMIT}, {_ONE_PLAN} FROM recovery_provider WHERE id = %s FOR NO KEY UPDATE", [provider_id])
    if found := _provider(provider_id):
        return found[0]
    raise Provider.DoesNotExist(f"There is no provider {provider_id}.")


@prepared.Query
def _provider(provider_id: Slot) -> QuerySet[Provider]:
    return Provider.objects.select_related("contract").filter(pk=provider_id)


def _lock(sql: str, params: list[int | str]) -> None:
    if not connection.in_atomic_block:
        raise RuntimeError("A lock outside a transaction would protect nothing.")
    prepared.execute(sql, params)
