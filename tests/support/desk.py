"""One organization for a test, with a worker's steps taken in the test's own thread and its time under control."""

import itertools
import json
import uuid
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Min
from django.test import Client
from django.utils import timezone
from standardwebhooks import Webhook

from intake.drafts import submission
from intake.drafts.validation import Report
from intake.models import Asset, Category
from recovery import ledger, number_checks, providers, registry
from recovery.authority import tokens
from recovery.authority.access import Access
from recovery.authority.models import Grant, Organization, Role, Scope, Token, Unit
from recovery.models import Operation, Provider
from recovery.rules.contract import Terms
from recovery.worker import probes
from review.cases import decisions
from tests.support.stack import eventually

FULL_CONTRACT = {"verified": "The sandbox's own tests", "replay_window": 3600, "lookup": True}
PASSWORD = "a password for tests"


def sandbox_terms(sandbox, contract=FULL_CONTRACT, name="highways", **budget):
    return Terms.model_validate(
        {
            "name": name,
            "protocol": "intake-v1",
            "url": sandbox.url,
            "write_token_env": "SANDBOX_WRITE_TOKEN",
            "read_token_env": "SANDBOX_READ_TOKEN",
            "webhook_secret_env": "SANDBOX_WEBHOOK_SECRET",
            "contract": contract,
            "budget": {"call_timeout": 5, "pause_after": 0} | budget,
        }
    )


class Desk:
    def __init__(self, slug, sandbox, time, provider_name="highways"):
        self.sandbox, self.time, self.provider_name = sandbox, time, provider_name
        self.organization = Organization.objects.create(slug=slug, name=f"{slug.title()} Council")
        self.unit = Unit.objects.create(organization=self.organization, code="front-desk", name="Front desk")
        for code, name in (("streetlight", "Street light out"), ("pothole", "Pothole")):
            Category.objects.create(organization=self.organization, code=code, name=name)
        self._numbers = itertools.count(1)
        self.staff = self.person("staff", Role.STAFF, all_units=False, units=[self.unit.code])
        self.reviewer = self.person("reviewer", Role.REVIEWER, Role.EVIDENCE)
        self.reviewer2 = self.person("reviewer2", Role.REVIEWER)
        self.use_contract(FULL_CONTRACT)

    # Setting up

    def person(self, name, *roles, **terms):
        user = User.objects.create_user(f"{self.organization.slug}-{name}", f"{name}@example.org", PASSWORD)
        for role in roles:
            terms = {"all_units": True, "all_categories": True} | terms
            Grant.objects.create(user=user, organization=self.organization, role=role, **terms)
        return user

    def use_contract(self, contract, **budget):
        self.use_terms(sandbox_terms(self.sandbox, contract, self.provider_name, **budget))

    def use_terms(self, terms):
        self.provider_id = registry.register(terms=terms, organization=self.organization, default=True)[0].provider_id

    @property
    def provider(self):
        return Provider.objects.get(pk=self.provider_id)

    def asset(self, **fields):
        number = next(self._numbers)
        usual = {"reference": f"LP-{number:04}", "description": f"Lamp {number}", "street": "Mill Road"}
        return Asset.objects.create(organization=self.organization, **usual | fields)

    def access(self, user):
        return Access.of(user, self.organization)

    # Acting as people

    def report(self, *faults, lookup="ok", **fields):
        """A report on a new asset, whose deliveries meet these faults at the sandbox."""
        marker = f"mark-{uuid.uuid4().hex[:10]}"
        if faults or lookup != "ok":
            self.sandbox.script(marker, *faults, lookup=lookup)
        usual = {"category": "streetlight", "description": f"The lamp is out. {marker}"}
        return Report(**usual | fields | ({} if "asset" in fields else {"asset": self.asset().reference}))

    def submit(self, *faults, user=None, separate_problem=False, **options):
        return submission.submit_with_key(
            access=self.access(user or self.staff),
            key=str(uuid.uuid4()),
            report=self.report(*faults, **options),
            separate_problem=separate_problem,
        )

    def settled(self, *faults, **options):
        """Submit, and let recovery run to its end."""
        return self.run(self.submit(*faults, **options))

    def case(self, *, stored=True, **options):
        """An operation that recovery has given up on. Lookups work again by the time that it is returned."""
        operation = self.settled(*["drop_after" if stored else "drop_before"] * 2, lookup="refuse", **options)
        self.sandbox.set_lookup(marker(operation), "ok")
        assert operation.state == "needs_review"
        return operation

    def decide(self, operation, decision, user=None, **options):
        operation = fresh(operation)
        options = {"revision": operation.revision, "note": "Checked with the depot."} | options
        decisions.decide(access=self.access(user or self.reviewer), operation=operation, decision=decision, **options)
        return fresh(operation)

    def browser(self, user):
        client = Client()
        client.force_login(user)
        return client

    def token(self, user, scopes=Scope.values, **fields):
        secret = tokens.new_secret()
        fields = {"expires_at": self.time.now() + timedelta(days=1), "name": "Test"} | fields
        Token.objects.create(
            user=user, organization=self.organization, digest=tokens.digest(secret), scopes=scopes, **fields
        )
        return secret

    def api(self, method, path, body=None, *, user=None, key=None, token=None):
        headers = {"Authorization": f"Bearer {token or self.token(user or self.staff)}"}
        headers |= {"Idempotency-Key": key} if key is not None else {}
        data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        return Client().generic(method, f"/api/v1{path}", data, "application/json", headers=headers)

    # Acting as a worker

    def claim(self):
        return ledger.claim(self.provider_id).calls

    def finish(self, calls):
        ledger.record(self.provider_id, [(call, providers.perform(call)) for call in calls])

    def finish_and_claim(self, calls):
        return ledger.record_and_claim(self.provider_id, [(call, providers.perform(call)) for call in calls])

    def work(self):
        """Do everything that is due now."""
        probes.probe_due()
        number_checks.check_due()
        claimed = ledger.claim(self.provider_id)
        for _ in range(1000):
            if not (claimed.calls or claimed.more):
                return
            claimed = self.finish_and_claim(claimed.calls)
        raise AssertionError("The work never ends.")

    def run(self, operation=None):
        """Work and skip ahead until this operation, or every one, has no next action."""
        watched = Operation.objects.filter(pk=operation.pk) if operation else Operation.objects.all()
        for _ in range(1000):
            self.work()
            due = watched.aggregate(due=Min("next_action_at"))["due"]
            if due is None:
                return operation and fresh(operation)
            self.time.advance_to(
                max(due, self.provider.read_at or self.provider.probe_at or due) if operation is None else due
            )
        raise AssertionError("Recovery never ends.")

    # Asking the sandbox

    def stored(self, operation):
        return self.sandbox.requests(operation.reference)

    def calls(self, operation):
        return [call.kind for call in self.sandbox.calls(operation.reference)]

    def push_receipt(self, operation, **changes):
        """Deliver the stored request's receipt to the webhook, signed, perhaps with some of its fields changed."""
        stored = self.stored(operation)
        receipt = {
            "request_id": stored[0].request_id if stored else "SR-1",
            "operation_id": str(operation.id),
            "organization": self.organization.slug,
            "payload_sha256": operation.payload_sha256,
            "version": 1,
        }
        return push(self.sandbox.webhook_secret, json.dumps(receipt | changes), self.provider.name)


def push(secret, body, provider="highways", at=None):
    message_id, at = f"msg_{uuid.uuid4().hex}", at or timezone.now()
    headers = {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, at, body),
    }
    return Client().post(f"/hooks/providers/{provider}/receipts", body, "application/json", headers=headers)


def fresh(operation):
    """Fetched again: `refresh_from_db` cannot set a protected state."""
    return Operation.objects.get(pk=operation.pk)


def reaches(operation, *states):
    """Wait for real workers to bring it to one of these states, or else to have nothing more to do for it."""

    def arrived():
        latest = fresh(operation)
        return latest if latest.state in states or latest.next_action_at is None else None

    latest = eventually(arrived)
    assert latest.state in states, f"It ended as {latest.state} {latest.held_reason}"
    return latest


def marker(operation):
    return operation.content["description"].split()[-1]
