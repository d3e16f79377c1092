from datetime import timedelta

import psycopg
import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from intake.imports import jobs, limits
from intake.imports.assets import Assets
from intake.imports.models import Import
from recovery.authority.models import Grant, Organization, Role
from tests.support.files import LAMPS, STORED, assets
from tests.support.maps import load_village

pytestmark = pytest.mark.slow

ADD = "/admin/imports/import/add/"


def signed_in(organization, role=Role.ADMIN):
    user = User.objects.create_user(f"{organization.slug}-{role}")
    Grant.objects.create(user=user, organization=organization, role=role, all_units=True, all_categories=True)
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def admin(council):
    return signed_in(council)


def send(client, organization, content=LAMPS, kind="assets"):
    file = SimpleUploadedFile("lamps.csv", content.encode())
    return client.post(ADD, {"organization": organization.pk, "kind": kind, "file": file})


@pytest.fixture
def previewed(admin, council):
    page = send(admin, council).url
    jobs.work()
    return page


def press(client, page, button, **fields):
    return client.post(page, {"revision": Import.objects.get().revision, button: "1"} | fields, follow=True)


def test_an_upload_is_previewed_then_imported_outside_the_request(admin, council):
    page = send(admin, council).url
    assert "Waiting to start" in admin.get(page).text
    jobs.work()
    assert "Lamp, by the café" in admin.get(page).text
    assert "Being imported" in press(admin, page, "confirm").text
    assert assets(council) == []

    jobs.work()
    assert assets(council) == STORED
    assert "2 new, 0 updated" in admin.get(page).text
    assert "2,00123,new,yes" in admin.get(page.replace("change/", "rows.csv")).text
    assert "2 new" in admin.get("/admin/imports/import/").text
    assert Import.objects.get().content is None


def test_progress_is_shown_until_the_work_ends(admin, council):
    progress = send(admin, council).url.replace("change/", "progress/")
    Import.objects.update(progress={"stage": "Checking", "done": 3000, "total": 9000})
    assert "Checking: 3,000 of 9,000 rows" in admin.get(progress).text
    jobs.work()
    assert admin.get(progress).headers["HX-Refresh"] == "true"


def test_a_refusal_is_answered_by_choosing_a_column(admin, council):
    page = send(admin, council, "watershed,type\n<b>1</b>,Drain\n").url
    jobs.work()
    shown = admin.get(page).text
    assert '<option value="watershed">' in shown
    assert "&lt;b&gt;1" in shown
    assert "<b>1" not in shown
    for button in ("preview", "confirm"):
        press(admin, page, button, column_reference="watershed")
        jobs.work()
    assert council.assets.get().reference == "<b>1</b>"


def test_options_that_were_not_previewed_are_not_imported(admin, council, previewed):
    assert "nothing is imported yet" in press(admin, previewed, "confirm", prefix="LP-").text
    jobs.work()
    assert (assets(council), Import.objects.get().state) == ([], "previewed")


def test_an_older_preview_cannot_be_confirmed(admin, previewed):
    press(admin, previewed, "preview")
    jobs.work()
    assert "already moved on" in press(admin, previewed, "confirm", revision=1).text
    assert Import.objects.get().state == "previewed"


def test_an_admin_imports_only_into_their_own_organization(council, previewed):
    outsider = signed_in(Organization.objects.create(slug="city", name="City"))
    assert "organization" in send(outsider, council).context["adminform"].form.errors
    for address in (previewed, previewed.replace("change/", "rows.csv"), previewed.replace("change/", "progress/")):
        assert outsider.get(address).status_code == 404
    assert press(outsider, previewed, "confirm").status_code == 404
    assert "lamps.csv" not in outsider.get("/admin/imports/import/").text
    assert Import.objects.get().state == "previewed"


def test_staff_cannot_import(council):
    assert send(signed_in(council, Role.STAFF), council).status_code == 403
    assert not Import.objects.exists()


@pytest.mark.parametrize("change", [{"is_active": False}, {"all_units": False, "units": ["depot"]}])
def test_permission_is_checked_again_when_the_work_starts(admin, council, previewed, change):
    press(admin, previewed, "confirm")
    Grant.objects.update(**change)
    jobs.work()
    assert "no longer an admin" in Import.objects.get().summary["refusal"]
    assert assets(council) == []


def test_an_upload_past_the_limit_is_refused_at_once(admin, council, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 10)
    assert "larger than the limit" in send(admin, council).text
    assert not Import.objects.exists()


@pytest.mark.parametrize(("deaths", "state", "stored"), [(1, "imported", STORED), (jobs.MOST_STARTS, "refused", [])])
def test_interrupted_work_starts_again_but_not_for_ever(admin, council, previewed, monkeypatch, deaths, state, stored):
    def save_then_die(self, entries, save=Assets.save):
        save(self, entries)
        raise SystemExit

    press(admin, previewed, "confirm")
    with monkeypatch.context() as patch:
        patch.setattr(Assets, "save", save_then_die)
        for _ in range(deaths):
            with pytest.raises(SystemExit):
                jobs.work()
    jobs.work()
    assert (Import.objects.get().state, assets(council)) == (state, stored)


def test_an_upload_that_another_process_holds_is_left_to_it(admin, council):
    send(admin, council)
    with psycopg.connect(**connection.get_connection_params()) as other:
        other.execute("SELECT pg_advisory_lock(%s, %s)", [jobs._UPLOAD_LOCK, Import.objects.get().pk])
        jobs.work()
    assert Import.objects.values_list("state", "starts").get() == ("checking", 0)


def test_a_file_that_nobody_confirms_is_erased(previewed):
    jobs.discard_old_uploads()
    assert Import.objects.get().state == "previewed"
    Import.objects.update(changed_at=timezone.now() - jobs.FILES_KEPT - timedelta(hours=1))
    jobs.discard_old_uploads()
    assert Import.objects.values_list("state", "content", "summary").get() == ("discarded", None, {})


def test_the_lists_link_to_the_import(admin):
    assert f"{ADD}?kind=categories" in admin.get("/admin/intake/category/").text
    assert f"{ADD}?kind=assets" in admin.get("/admin/intake/asset/").text


def test_a_preview_names_fields_as_its_form_does(admin, council):
    page = send(admin, council, "code,urgent_target,is_active\nbench,2 hours,yes\n", "categories").url
    jobs.work()
    shown = admin.get(page).text
    for part in (">Urgent target</th>", ">Active</th>", "<li>Urgent target: from", "<td>yes</td>"):
        assert part in shown


def test_the_list_of_places_counts_sources(admin, council):
    load_village(council)
    shown = admin.get("/admin/places/source/").text
    assert ("1 source</p>" in shown, "selected places" in shown) == (True, False)
