import logging
import sys

from dbos import DBOSClient
from sqlalchemy.exc import DBAPIError

from sandbox.client import StoredRequest
from scripts.proof.chaos import plan
from scripts.proof.chaos.judging import Says, Shown
from scripts.proof.chaos.running import Options
from scripts.proof.chaos.site import Site


class DbosRecipe:
    worker = [sys.executable, "-m", "scripts.proof.chaos.peers.dbos_worker"]
    unavailable = (DBAPIError,)
    retries = True

    def __init__(self, site: Site, provider: plan.Provider, options: Options) -> None:
        logging.getLogger("dbos").setLevel(logging.ERROR)  # it warns of each retry while PostgreSQL is down
        self.client = DBOSClient(system_database_url=site.database_url)
        site.stack.callback(self.client.destroy)

    def submit(self, intent: plan.Intent) -> None:
        where = {"queue_name": "requests", "workflow_name": "send", "workflow_id": str(intent.number)}
        self.client.enqueue(where, self.retries, intent.number, intent.asset, intent.description)

    def is_idle(self) -> bool:
        return not self.client.list_workflows(status=["ENQUEUED", "PENDING"], limit=1)

    def shown(self) -> dict[int, Shown]:
        says = {"SUCCESS": Says.RECEIVED, "ENQUEUED": Says.PENDING, "PENDING": Says.PENDING}
        workflows = self.client.list_workflows(name="send", load_input=False)
        return {int(one.workflow_id): Shown(says.get(one.status, Says.FAILED), one.output) for one in workflows}

    def own_checks(self, store: list[StoredRequest]) -> dict[str, int]:
        return {}


class DbosWithoutRetries(DbosRecipe):
    retries = False
