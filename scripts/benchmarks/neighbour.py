"""One provider's latency, with and without a backlog at another that takes seconds to answer."""

from recovery.models import Operation
from recovery.rules.states import State
from scripts.benchmarks.contenders import Streetdesk
from scripts.benchmarks.latency import one_by_one, summary
from scripts.benchmarks.rig import Rig, require

SLOW_MS, SLOW_SENDERS, BACKLOG = 8000, 64, 1000


def run(rig: Rig, size: int) -> None:
    with Streetdesk(rig, delay_ms=0, senders=8) as streetdesk:
        desk = streetdesk.desk
        slow = desk.use_provider(rig.service(SLOW_MS), senders=SLOW_SENDERS, category="pothole")
        unfinished = f"{streetdesk.unfinished} AND provider_id <> {slow}"
        keys, alone = one_by_one(streetdesk, size, unfinished)
        streetdesk.check(keys)
        for asset in desk.new_assets(BACKLOG):
            desk.submit(asset, "pothole")
        keys, beside = one_by_one(streetdesk, size, unfinished)

        require(len(streetdesk.receipts(keys)) == len(keys), "the quick provider's work was not confirmed")
        states = list(Operation.objects.filter(provider=slow).values_list("state", flat=True))
        require(State.READY in states and State.DISPATCHED in states, "the slow provider was not busy throughout")
    print(f"{'Alone':<26}{summary(alone)}\n{'Beside a slow provider':<26}{summary(beside)}")
    calling, waiting = states.count(State.DISPATCHED), states.count(State.READY)
    print(f"At the end the slow one had {calling} calls open and {waiting} waiting.")
