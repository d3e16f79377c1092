"""Whatever an approval rested on is read again before the write."""

from datetime import timedelta

import pytest

from intake.drafts import submission
from intake.steps import corrections
from recovery.authority.models import Grant, Role, Scope, Token
from recovery.errors import Forbidden
from tests.support.desk import fresh
from tests.support.history import refuses
from tests.support.intents import add, correct, photo, with_token
from tests.support.replies import confirmed


def submit(desk, access, key):
    return submission.submit_with_key(access=access, key=key, report=desk.report())


def test_a_token_that_ends_or_narrows_stops_its_own_writes_alone(desk):
    changes = [
        {"is_active": False},
        {"expires_at": desk.time.now() - timedelta(seconds=1)},
        {"scopes": [Scope.REVIEW]},
        {"units": ["parks"]},
        {"categories": ["pothole"]},
        {"scopes": [Scope.SUBMIT], "units": ["front-desk"], "categories": ["streetlight"]},
    ]
    operations = []
    for change in changes:
        access = with_token(desk, desk.staff)
        operations.append(submit(desk, access, str(change)))
        Token.objects.filter(pk=access.token.pk).update(**change)
    assert [call.operation_id for call in desk.claim()] == [operations[-1].id]
    assert [fresh(one).held_reason for one in operations[:-1]] == ["permission_revoked"] * 5


def test_neither_a_colleagues_grant_nor_another_role_will_do(desk):
    colleague = desk.person("colleague", Role.STAFF)
    theirs, ours = desk.submit(user=colleague), desk.submit()
    Grant.objects.filter(user=desk.staff).update(role=Role.REVIEWER)
    assert [call.operation_id for call in desk.claim()] == [theirs.id]
    assert fresh(ours).held_reason == "permission_revoked"


@pytest.mark.parametrize("kept", ["streetlight", "pothole"])
@pytest.mark.parametrize("narrowed", ["grant", "token"])
def test_a_change_of_category_still_needs_both_categories(desk, narrowed, kept):
    changes = corrections.Changes(category="pothole")
    step = corrections.correct_with_key(
        access=with_token(desk, desk.staff), operation=confirmed(desk), key="1", changes=changes
    )
    if narrowed == "grant":
        desk.staff.grants.update(all_categories=False, categories=[kept])
    else:
        Token.objects.update(categories=[kept])
    assert desk.claim() == []
    assert fresh(step).held_reason == "permission_revoked"


def test_staff_need_a_grant_for_the_category_that_a_request_has_and_the_one_that_it_gets(desk):
    lamp, hole = confirmed(desk), confirmed(desk, "SR-2", category="pothole")
    desk.staff.grants.update(all_categories=False, categories=["streetlight"])
    refuses(Forbidden, None, add, desk, hole, photo())
    refuses(Forbidden, None, correct, desk, lamp, category="pothole")
    [step] = add(desk, lamp, photo())
    assert [call.operation_id for call in desk.claim()] == [step.pk]
