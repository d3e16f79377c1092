"""The running installation that the scenarios share, and the three accounts of an operation that they compare."""

import uuid
from contextlib import contextmanager

import httpx
import psutil
from django.urls import reverse
from django.utils.html import escape

from recovery.authority.models import Role
from recovery.ledger import wakeups
from tests.support.desk import FULL_CONTRACT, Desk, fresh
from tests.support.stack import eventually

CHECKING = "Sent, not confirmed. We are checking. Do not report it again."
MAYBE_RECEIVED = "With the duty reviewer. May have been received. Do not report it again."
# A lease lasts 6 s, and the first lookup comes 1 to 2 s after a reply is lost.
BUDGET = {"call_timeout": 3, "recovery_window": 60, "lookups": 1}


class Site:
    def __init__(self, stack):
        self.stack = stack
        self.scheduler = self.worker = self._spare = self._web = None

    def mend(self):
        """Start whatever is not running."""
        if not (self.scheduler and self.scheduler.alive):
            self.scheduler = self.stack.scheduler()
        if not (self.worker and self.worker.alive):
            self.worker, self._spare = self._spare or self.another_worker(), None
            self.worker.thaw()

    def keep_a_spare(self):
        """Start the next worker now and freeze it, so that a slow start does not use up a recovery window."""
        self._spare = self.another_worker()
        self._spare.freeze()

    def another_worker(self, **environment):
        return self.stack.worker("--include", "tests.support.in_worker", **environment)

    def stopped_worker(self):
        """Wait until the worker has stopped itself, and give it up: `mend` then starts another."""
        worker, self.worker = self.worker, None
        eventually(lambda: psutil.Process(worker.child.pid).status() == psutil.STATUS_STOPPED)
        return worker

    @property
    def url(self):
        self._web = self._web or self.stack.web()
        return self._web.url

    def tidy(self):
        self._spare = None
        for process in self.stack.processes:
            if process not in (self.scheduler, self.worker, self._web):
                process.kill()

    @contextmanager
    def first_send(self, desk, *faults, **options):
        """Submit, and keep recovery waiting after the first send for the length of the block."""
        self.scheduler.freeze()
        try:
            operation = desk.submit(*faults, **options)

            def is_over():
                state = fresh(operation).state
                if state == "ready":
                    wakeups.wake(desk.provider_id)
                return state not in ("ready", "dispatched")

            eventually(is_over)
            yield fresh(operation)
        finally:
            self.scheduler.thaw()


class LiveDesk(Desk):
    """An organization and a provider of its own, so that nothing has to be emptied between scenarios."""

    def __init__(self, site, sandbox, time, provider_name=None):
        slug = f"council-{uuid.uuid4().hex[:8]}"
        super().__init__(slug, sandbox, time, provider_name or slug)
        self.site = site
        self.colleague = self.person("colleague", Role.STAFF)
        self.use_contract(FULL_CONTRACT)

    def use_contract(self, contract, **budget):
        super().use_contract(contract, **BUDGET | budget)

    def poster(self):
        """A function that posts to the real web server's API as staff, from any thread."""
        url, token = self.site.url, self.token(self.staff)

        def post(path, body, *, key=None):
            headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": key or str(uuid.uuid4())}
            return httpx.post(f"{url}/api/v1{path}", json=body, headers=headers, trust_env=False, timeout=30)

        return post

    def words(self, operation):
        return self.api("GET", f"/operations/{operation.id}", user=self.colleague).json()["message"]

    def assert_staff_read(self, operation, words):
        """From the API and on the status page."""
        assert self.words(operation) == words
        page = self.browser(self.colleague).get(reverse("status", args=[operation.id]))
        for sentence in words.split(". "):
            assert escape(sentence) in page.text

    def attempts(self, operation):
        return [(attempt.kind, attempt.reason) for attempt in operation.attempts.all()]

    def assert_received_once(self, operation):
        eventually(lambda: fresh(operation).next_action_at is None)
        operation, [stored] = fresh(operation), self.stored(operation)
        assert (operation.state, operation.confirmed_by, operation.held_reason) == ("confirmed", "receipt", "")
        assert (operation.request_id, operation.payload_sha256) == (stored.request_id, stored.payload_sha256)
        self.assert_staff_read(operation, f"Received as {stored.request_id}")

    def assert_held(self, operation, reason, *, stored, words=MAYBE_RECEIVED):
        eventually(lambda: fresh(operation).next_action_at is None)
        operation = fresh(operation)
        assert (operation.state, operation.held_reason) == ("needs_review", reason)
        assert len(self.stored(operation)) == stored
        self.assert_staff_read(operation, words)
        queue = self.api("GET", "/cases", user=self.reviewer).json()["items"]
        assert str(operation.id) in [case["id"] for case in queue if case["review_due_at"]]
