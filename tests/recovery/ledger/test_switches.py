"""Switches are read live, and only narrow what a contract allows."""

import pytest

from recovery import ledger, queries
from recovery.errors import Forbidden, Invalid, NotAllowedNow
from recovery.models import SwitchChange
from tests.support.desk import fresh


def switch(desk, name, on, user=None, note="The depot asked us to."):
    ledger.set_switch(access=desk.access(user or desk.reviewer), provider=desk.provider, name=name, on=on, note=note)


def test_with_sending_off_only_drafts_are_taken(desk):
    switch(desk, "sending", False)
    with pytest.raises(NotAllowedNow, match="only drafts"):
        desk.submit()
    assert desk.api("POST", "/drafts", desk.report().values()).status_code == 201


def test_accepted_work_waits_for_sending_to_come_back(desk):
    operation = desk.submit()
    switch(desk, "sending", False)
    desk.work()
    assert (fresh(operation).status.message, desk.calls(operation)) == ("Not sent yet", [])
    assert queries.providers_with_due_work() == []
    switch(desk, "sending", True)
    assert desk.run(operation).state == "confirmed"


def test_work_that_waits_past_its_approval_becomes_a_case(desk):
    operation = desk.submit()
    switch(desk, "sending", False)
    desk.time.advance_to(operation.approval_ends_at)
    operation = desk.run(operation)
    assert (operation.held_reason, operation.status.message) == ("sending_off", "With the duty reviewer. Not sent.")


@pytest.mark.parametrize(("name", "lookups"), [("sending", 2), ("replay", 2), ("lookups", 0)])
def test_any_switch_stops_a_replay(desk, name, lookups):
    operation = desk.submit("drop_before")
    desk.work()
    switch(desk, name, False)
    assert desk.run(operation).held_reason == f"{name}_off"
    assert desk.calls(operation) == ["write", *["lookup"] * lookups]


def test_with_lookups_off_a_reviewer_cannot_ask_for_one(desk):
    operation = desk.case()
    switch(desk, "lookups", False)
    with pytest.raises(NotAllowedNow, match="switched off"):
        ledger.request_lookup(access=desk.access(desk.reviewer), operation=operation)


def test_a_switch_belongs_to_one_organization(desk, other_desk):
    switch(desk, "sending", False)
    assert other_desk.settled().state == "confirmed"


def test_a_change_needs_a_reviewer_and_a_reason_and_is_recorded(desk):
    with pytest.raises(Forbidden):
        switch(desk, "replay", False, desk.staff)
    with pytest.raises(Invalid):
        switch(desk, "replay", False, note=" ")
    for _ in range(2):
        switch(desk, "replay", False)
    change = SwitchChange.objects.get()
    assert (change.name, change.on, change.actor) == ("replay", False, desk.reviewer)
    assert change.reason == "The depot asked us to."
