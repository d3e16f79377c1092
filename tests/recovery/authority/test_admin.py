"""Django admin manages authority, inside one's own organization, and never the ledger."""

import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.urls import reverse

from recovery.authority.models import Grant, GrantRevision, Role, Token
from recovery.models import Operation, Route, UnmatchedReceipt
from tests.support.desk import fresh

pytestmark = pytest.mark.slow


def address(model, page, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=args)


@pytest.fixture
def manager(desk):
    user = desk.person("admin", Role.ADMIN, Role.STAFF)  # nobody hands on more than they hold
    User.objects.filter(pk=user.pk).update(is_staff=True)
    return desk.browser(user)


def grant_form(desk, **changes):
    form = {"user": desk.reviewer.pk, "organization": desk.organization.pk, "role": "staff", "is_active": "on"}
    return form | {"units": "front-desk", "all_categories": "on"} | changes


def test_every_page_of_admin_passes_djangos_checks():
    reverse("admin:index")  # the pages are registered with the URLs
    assert admin.site.is_registered(Operation)
    assert admin.site.check(None) == []


def test_no_model_of_the_ledger_is_open_to_a_superusers_changes(rf, admin_user):
    request = rf.get(reverse("admin:index"))
    request.user = admin_user
    of_the_ledger = [model for model in admin.site._registry if model._meta.app_label == "recovery" and model != Route]
    assert Operation in of_the_ledger
    of_the_ledger.remove(UnmatchedReceipt)  # a superuser acknowledges those that are nobody's
    for model in [*of_the_ledger, GrantRevision]:
        pages = admin.site.get_model_admin(model)
        permissions = (pages.has_add_permission, pages.has_change_permission, pages.has_delete_permission)
        assert not any(permitted(request) for permitted in permissions), model


def test_a_superuser_can_read_an_operation_but_not_change_it_or_read_its_text(desk, admin_user):
    operation, browser = desk.submit(), desk.browser(admin_user)
    page = browser.get(address(Operation, "change", operation.pk))
    assert operation.reference in page.text
    assert "The lamp is out" not in page.text
    for name in ("change", "delete"):
        reply = browser.post(address(Operation, name, operation.pk), {"state": "confirmed", "post": "yes"})
        assert reply.status_code == 403
    bulk = {"action": "delete_selected", "_selected_action": operation.pk, "post": "yes"}
    browser.post(address(Operation, "changelist"), bulk)
    browser.post(address(User, "delete", desk.staff.pk), {"post": "yes"})
    assert (fresh(operation).revision, fresh(operation).submitter) == (1, desk.staff)


def test_an_admin_sees_nothing_of_another_organization(desk, other_desk, manager):
    theirs = other_desk.submit()
    other_desk.token(other_desk.staff)
    lists = [address(model, "changelist") for model in admin.site._registry]
    pages = [manager.get(path + ending) for path in lists for ending in ("", "add/")]
    assert {page.status_code for page in pages} >= {200, 403}
    for page in pages:
        assert not re.search(f"elsewhere(-| council)|{theirs.reference}", page.text, re.IGNORECASE), page.request


def test_an_admin_changes_nothing_of_another_organization(desk, other_desk, manager):
    grant, before = other_desk.staff.grants.get(), GrantRevision.objects.count()
    manager.post(address(Grant, "add"), grant_form(desk, organization=other_desk.organization.pk))
    manager.post(address(Grant, "change", grant.pk), grant_form(other_desk, role="reviewer"))
    manager.post(address(Grant, "delete", grant.pk), {"post": "yes"})
    manager.post(address(Grant, "changelist"), {"action": "revoke", "_selected_action": grant.pk})
    assert GrantRevision.objects.count() == before


def test_an_admin_grants_a_role(desk, manager):
    assert manager.post(address(Grant, "add"), grant_form(desk)).status_code == 302
    assert desk.submit(user=desk.reviewer).submitter == desk.reviewer


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"units": "front-dsk"}, "“front-dsk” is not on the list"),
        ({"units": ""}, "Either choose"),
        ({"all_units": "on"}, "not both"),
    ],
)
def test_a_grant_that_would_not_mean_what_it_says_is_refused(desk, manager, changes, message):
    assert message in manager.post(address(Grant, "add"), grant_form(desk, **changes)).text


def test_a_new_token_is_shown_once_and_works(desk, manager, caplog):
    form = {"user": desk.staff.pk, "organization": desk.organization.pk, "name": "Contact centre", "scopes": ["read"]}
    form |= {"requests_per_minute": 60, "expires_at": "2099-01-01T00:00", "is_active": "on"}
    assert "“prks” is not on the list" in manager.post(address(Token, "add"), form | {"units": "prks"}).text
    # In the reply itself. After a redirect it would have been stored on the way.
    [secret] = re.findall(r"sdk_[\w-]+", manager.post(address(Token, "add"), form).text)
    assert desk.api("GET", "/categories", token=secret).status_code == 200
    change = address(Token, "change", Token.objects.get().pk)
    assert secret not in manager.get(change).text
    manager.post(change, form | {"requests_per_minute": 61})
    assert Token.objects.get().requests_per_minute == 61
    manager.post(change, form | {"is_active": ""})
    assert desk.api("GET", "/categories", token=secret).status_code == 401
    assert [line for line in caplog.messages if "token" in line] == ["A token was issued", "A token was revoked"]


def test_without_the_admin_role_nothing_opens(desk):
    User.objects.filter(pk=desk.reviewer.pk).update(is_staff=True)
    assert desk.browser(desk.reviewer).get(address(Grant, "changelist")).status_code == 403
