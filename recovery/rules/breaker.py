"""The breaker pauses first sends to a failing provider, so that an outage leaves few cases."""

from dataclasses import dataclass, replace
from datetime import datetime

from recovery.rules.outcomes import Outcome
from recovery.rules.reasons import Reason
from recovery.rules.schedule import backoff


@dataclass(frozen=True)
class Breaker:
    unknown_streak: int = 0
    failing_since: datetime | None = None
    failed_probes: int = 0
    probe_at: datetime | None = None  # set while paused: when one send may test the provider

    def allows_send(self, now: datetime, *, probe_running: bool) -> bool:
        return self.probe_at is None or (now >= self.probe_at and not probe_running)

    def after_write(
        self, outcome: Outcome, reason: Reason, *, was_probe: bool, pause_after: int, now: datetime
    ) -> "Breaker":
        if pause_after == 0 or outcome in (Outcome.RECEIPT, Outcome.TOKEN):
            return Breaker()
        if outcome in (Outcome.REFUSED, Outcome.CONFLICT) or reason == Reason.VERSION_CHANGED:
            # The provider is answering. That breaks a streak, but only a receipt ends a pause.
            return replace(self, unknown_streak=0) if self.probe_at else Breaker()
        if was_probe and self.probe_at:
            return replace(self, failed_probes=self.failed_probes + 1, probe_at=now + backoff(self.failed_probes + 2))
        locked_out = reason in (Reason.FORBIDDEN, Reason.NO_CREDENTIAL)
        if outcome == Outcome.NOT_APPLIED and not locked_out:
            return self
        streak = self.unknown_streak + (outcome == Outcome.UNKNOWN)
        pause = now + backoff(1) if locked_out or streak >= pause_after else None
        return Breaker(streak, self.failing_since or now, self.failed_probes, self.probe_at or pause)
