"""DBOS's usual shape: a queued workflow, whose call to the outside is a step."""

import os
import threading

from dbos import DBOS

from scripts.proof.chaos.peers.posting import Refused, post
from scripts.proof.chaos.plan import SENDERS


@DBOS.step(retries_allowed=True, max_attempts=4, should_retry=lambda error: not isinstance(error, Refused))
def post_with_retries(number: int, asset: str, description: str) -> str:
    return post(number, asset, description)


@DBOS.step()
def post_once(number: int, asset: str, description: str) -> str:
    return post(number, asset, description)


@DBOS.workflow(name="send")
def send(retries: bool, number: int, asset: str, description: str) -> str:
    return (post_with_retries if retries else post_once)(number, asset, description)


if __name__ == "__main__":
    # A worker that comes back under its old id resumes that id's workflows.
    executor = f"worker-{os.environ['WORKER_NUMBER']}"
    DBOS(config={"name": "peer", "system_database_url": os.environ["DATABASE_URL"], "executor_id": executor})
    DBOS.launch()
    DBOS.register_queue("requests", worker_concurrency=SENDERS, polling_interval_sec=0.1)
    print("The worker is ready.")
    threading.Event().wait()
