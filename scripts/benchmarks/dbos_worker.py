"""A DBOS queue whose workflow makes one call, as a step. Its arguments: senders, poll interval, what caps the calls."""

import os
import sys
import threading

from dbos import DBOS

from portal.processes import collect_less
from scripts.benchmarks import posting

post = DBOS.step()(posting.post)


@DBOS.workflow(name="send")
def send(url: str, key: str, report: dict[str, str]) -> str:
    return post(url, key, report)


if __name__ == "__main__":
    senders, poll, cap = int(sys.argv[1]), float(sys.argv[2]), sys.argv[3]
    database = {"system_database_url": os.environ["DATABASE_URL"], "sys_db_pool_size": 20}
    DBOS(config={"name": "peer", "log_level": "WARNING", "max_executor_threads": senders, **database})
    DBOS.launch()
    DBOS.register_queue(
        "requests",
        worker_concurrency=senders if cap == "queue" else None,
        polling_interval_sec=poll,
        on_conflict="always_update",
    )
    collect_less()  # as ours does
    print("The worker is ready.")
    threading.Event().wait()
