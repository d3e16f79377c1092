"""What moves an outage on between writes: a read that probes the provider, and a line that has emptied."""

from recovery.ledger.unit_of_work import locked
from recovery.models import Provider
from recovery.rules.reasons import Reason
from recovery.rules.states import Action, State


def record_probe(*, provider: Provider, worked: bool | None) -> None:
    """`worked` is None where no read was made."""
    with locked(provider.pk, wake=bool(worked)) as batch:
        provider, now = batch.provider, batch.now
        breaker = provider.breaker
        if worked is not None or not batch.is_readable:
            breaker = breaker.after_read(worked=bool(worked) or not batch.is_readable, now=now)
        sending = [pk for pk, switches in batch.switches.items() if switches.sending]
        line = provider.operations.filter(organization__in=sending, settled_at=None, state=State.READY, waiting=False)
        if breaker.in_outage and not line.exclude(action=Action.EMAIL).exists():
            breaker = breaker.with_nothing_waiting(now, probe_running=provider.probe_attempt_id is not None)
        batch.set_breaker(provider, breaker, Reason.UNREACHABLE)
