"""Tries every page and action in admin, and every reviewer's, as people who hold their role for a part only."""

from functools import partial

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.urls import reverse

from intake.models import Category
from recovery.authority.models import Role
from tests.support.routes import table
from tests.support.routes.walking import PART, WRITE, fill, routes

pytestmark = pytest.mark.slow

# None of them covers a row of the world's, which are in other units or categories, or are everybody's.
PARTS = {
    "one of each": {"all_units": False, "units": ["depot"], "all_categories": False, "categories": ["pothole"]},
    "one unit": {"all_units": False, "units": ["depot"]},
    "one category": {"all_categories": False, "categories": ["pothole"]},
}
WORDS = {"post": "yes", "confirm": "yes", "discard": "yes", "giving_up": "on", "note": "Checked.", "reason": "Checked."}
WORDS |= {"days": "7"}


def writes(client, path, form):
    made = []

    def watch(execute, sql, *more):
        result = execute(sql, *more)
        made.extend(WRITE.findall(sql) if more[-1]["cursor"].rowcount else [])
        return result

    with transaction.atomic(), connection.execute_wrapper(watch):
        response = client.post(path, form)
        transaction.set_rollback(True)
    assert response.status_code < 500, path
    return made


def filled_in(page):
    """As a browser would send it back unchanged."""
    sent = {}
    if page.context and "adminform" in page.context:
        sets = [inline.formset for inline in page.context["inline_admin_formsets"]]
        forms = [
            page.context["adminform"].form,
            *(form for one in sets for form in [one.management_form, *one.initial_forms]),
        ]
        sent = {field.html_name: field.value() for form in forms for field in form}
    return {name: value for name, value in sent.items() if value is not None and value is not False}


def attempts(world, whole):
    """Each route with a form that someone who holds every role for everything could send, and each list's actions."""
    patterns = dict(routes())
    for name, rule in (table.PAGES | table.ADMIN).items():
        path = "/" + PART.sub(partial(fill, world, rule), patterns[name]).replace("^", "").replace("$", "")
        if path.startswith(("/admin/", "/review/")) and name != "admin:logout":
            page = whole.get(path)
            yield name, path, filled_in(page) | WORDS
            if page.context and page.context.get("action_form"):
                row = world.parts.get(name.removeprefix("admin:").removesuffix("_changelist"), "")
                for action, _ in page.context["action_form"].fields["action"].choices[1:]:
                    yield f"{name} {action}", path, {"action": action, "_selected_action": row} | WORDS


def test_nobody_changes_or_sees_what_their_grant_does_not_cover(world):
    desk, faults, working = world.desk, [], set()
    whole = desk.browser(desk.person("whole", *Role))
    roles = (Role.ADMIN, Role.REVIEWER)
    partial_holders = {
        name: desk.browser(desk.person(name.replace(" ", "-"), *roles, **part)) for name, part in PARTS.items()
    }
    for name, path, form in attempts(world, whole):
        working |= {name} if writes(whole, path, form) else set()
        for who, client in partial_holders.items():
            faults += [f"{name} as {who}: {write}" for write in writes(client, path, form)[:1]]
            text = client.get(path).getvalue().decode(errors="replace")
            faults += [f"{name} as {who} shows {word}" for word in world.requests if word in text]
    assert not faults, "\n".join(faults)
    assert working >= {
        *("admin:intake_category_change", "admin:suggestions_hazardrule_change", "admin:authority_organization_change"),
        *("admin:authority_grant_changelist revoke", "admin:places_area_changelist delete_selected"),
        *("admin:recovery_route_delete", "review:switch", "review:unmatched-receipt", "audit"),
    }


def test_an_admin_of_a_part_keeps_what_lies_within_it(desk):
    ours, theirs = desk.submit(category="pothole"), desk.submit()
    local = desk.browser(desk.person("local", Role.ADMIN, **PARTS["one of each"] | {"units": [desk.unit.code]}))
    assert list(local.get(reverse("admin:recovery_operation_changelist")).context["cl"].result_list) == [ours]
    assert theirs.reference not in local.get(reverse("admin:recovery_operation_change", args=[theirs.pk])).text

    pothole = Category.objects.get(code="pothole")
    path, roads = (
        reverse("admin:intake_category_change", args=[pothole.pk]),
        desk.person("roads", Role.ADMIN, **PARTS["one category"]),
    )
    form = filled_in(desk.browser(roads).get(path)) | {"is_active": ""}
    assert not writes(local, path, form)  # other units report potholes too
    desk.browser(roads).post(path, form)
    assert not Category.objects.get(pk=pothole.pk).is_active


def test_every_model_in_admin_has_the_check(rf, desk):
    request = rf.get(reverse("admin:index"))
    request.user = desk.person("local", Role.ADMIN, **PARTS["one of each"])
    offered = {model["model"] for app in admin.site.get_app_list(request) for model in app["models"]}
    assert {model.__name__ for model in offered - {User}} == {"Grant", "Token", "Operation"}
