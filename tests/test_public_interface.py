"""What a program written against 0.1.0 may import and call. Never take a name out of this file."""

import inspect
import subprocess
import sys
import uuid
from datetime import timedelta
from pkgutil import resolve_name

import pytest

from recovery import ledger
from tests.support.stack import ROOT

NAMES = """
    intake.assistant.assets:AssetIndex intake.imports.names intake.reports:Report intake.submitting:submit_with_key
    intake.suggestions.schemas:Suggestion intake.suggestions.suggesting:suggest
    recovery.audit:compare recovery.verifying:verify recovery.verifying.probes recovery.restore
    recovery.authority.access:Access.of recovery.authority.models:Unit recovery.models:Operation recovery.models:Source
    recovery.errors:Refusal recovery.errors:Forbidden recovery.errors:Invalid recovery.errors:KeyReused
    recovery.errors:QuotaSpent recovery.errors:Stale recovery.errors:NotAllowedNow recovery.errors:NoAmendments
    recovery.errors:NoWithdrawals recovery.errors:AlreadyReported
    recovery.providers:PROTOCOLS recovery.providers:LISTINGS recovery.providers:perform recovery.providers.open311
    recovery.providers.calls:Call.deadline recovery.providers.calls:Protocol.write_request
    recovery.providers.calls:Protocol.read_write_reply recovery.providers.calls:Protocol.look_up
    recovery.providers.calls:Protocol.read_request recovery.providers.records:Listing.pages
    recovery.providers.records:Listing.still_has recovery.providers.reading:patiently
    recovery.providers.transport:send recovery.providers.credentials:secret
    recovery.rules.contract:Terms.has_keys recovery.rules.decide:decide recovery.rules.decisions:Decision
    recovery.rules.outcomes:Result recovery.rules.steps:offered recovery.rules.steps:has_versions
    recovery.providers.open311:write_request recovery.providers.open311:read_write_reply
    recovery.providers.open311:look_up recovery.providers.open311:read_request recovery.providers.intake_v1:look_up
    recovery.providers:protocol_of recovery.providers:listing_of recovery.facts:facts_of
    recovery.providers.calls:ProviderRequest.is_anothers recovery.rules.contract:NothingCreated
    sandbox.app sandbox.client:running sandbox.client:Sandbox sandbox.writes:Delivery
    tests.desk:reaches tests.stack:eventually
"""
# Each of the ledger's exports, and the arguments that it took.
LEDGER = {
    "Correction": "intent changes based_on version as_note",
    "Intent": "unit asset category consequence content sha256 separate_problem author original replaces",
    "Step": "id action content sha256 place target version separate_problem author original with_request",
    "accept": "access operation_id intent",
    "accepted_before": "operation_id intent_sha256",
    "acknowledge_unmatched": "access receipt note",
    "add_steps": "access request steps",
    "approve_version": "access operation revision version note",
    "approve_withdrawal": "access operation operation_id request_id reason proposer",
    "assign": "access operation owner",
    "cancel": "access operation",
    "claim": "provider_id",
    "correct": "access operation operation_id correction",
    "drop_withdrawal": "access operation note",
    "propose_withdrawal": "access operation reason request_id",
    "record": "provider_id results",
    "record_and_claim": "provider_id results",
    "record_manual_withdrawal": "access operation note",
    "record_phone_report": "access operation note",
    "request_lookup": "access operation",
    "request_lookups": "access operations note",
    "resolve": "access operation revision decision note request_id check separate_problem",
    "send_again": "access operation",
    "set_switch": "access provider name on note",
    "snooze": "access operation period",
    "stop_email": "operation",
    "stop_for_phoning": "access operation",
    "take_receipt": "provider result source",
}


@pytest.mark.parametrize("name", NAMES.split())
def test_it_can_be_imported(name):
    assert resolve_name(name)


@pytest.mark.parametrize(("name", "arguments"), LEDGER.items())
def test_the_ledger_takes_the_same_arguments(name, arguments):
    parameters = inspect.signature(getattr(ledger, name)).parameters
    assert [one for one in parameters if one in arguments.split()] == arguments.split()
    assert [one.name for one in parameters.values() if one.default is one.empty and one.name not in arguments] == []


def test_an_old_name_is_the_same_module():
    assert resolve_name("intake.suggestions.models") is resolve_name("intake.assistant.models")


def test_a_moved_module_can_be_imported_from_its_package_in_a_fresh_process():
    modules = {name.partition(":")[0].rpartition(".") for name in NAMES.split() if not name.startswith("tests")}
    lines = [f"from {package} import {module}" for package, _, module in sorted(modules, reverse=True)]
    code = "\n".join(["import django", "django.setup()", *lines])
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_ledger_returns_whole_models(desk):
    accepted = desk.submit()
    for operation in (accepted, ledger.cancel(access=desk.access(desk.staff), operation=accepted)):
        assert operation.contract.created_at == desk.provider.contract.created_at
        for row in (operation, operation.contract, operation.unit):
            row.validate_unique()


def test_a_program_suggests_submits_sends_and_reads(desk):
    from intake.suggestions.suggesting import suggest

    from recovery.providers import LISTINGS, PROTOCOLS, transport

    access, asset = desk.access(desk.staff), desk.asset().reference
    assert suggest(access=access, text=f"{asset} is dark").asset == asset
    intent = ledger.Intent(desk.unit, asset, "streetlight", "medium", {"description": "It is dark."}, "0" * 64)
    operation = ledger.accept(access=access, operation_id=uuid.uuid4(), intent=intent)

    [call] = ledger.claim(desk.provider_id).calls
    protocol, listing, terms = PROTOCOLS[call.terms.protocol], LISTINGS[call.terms.protocol], call.terms
    result = protocol.read_write_reply(call, transport.send(protocol.write_request(call), call.deadline()))
    ledger.record(desk.provider_id, [(call, result)])

    [stored], now = desk.stored(operation), desk.time.now()
    assert ledger.accepted_before(operation.id, intent.sha256).request_id == stored.request_id
    assert protocol.look_up(call).receipts == result.receipts
    assert protocol.read_request(terms, stored.request_id).operation_id == str(operation.id)
    assert [one.request_id for page in listing.pages(terms, now - timedelta(hours=1), now) for one in page] == [
        stored.request_id
    ]
    assert listing.still_has(terms, str(operation.id), stored.request_id)


def test_terms_need_no_django():
    code = """
from recovery.rules.contract import Terms
keys = {"name": "a", "url": "https://example.org", "write_token_env": "A"}
print(Terms(protocol="intake-v1", **keys).has_keys, Terms.model_validate(keys | {"protocol": "open311"}).has_keys)
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, env={}, capture_output=True, text=True)
    assert done.stdout.split() == ["True", "False"], done.stderr
