"""An Open311 provider's services become categories, with their questions and their routes."""

from importlib import import_module
from io import StringIO

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from intake.catalogue import attributes
from intake.catalogue.sync import sync as load_services
from intake.models import Category
from recovery import registry
from recovery.authority.models import Role
from recovery.errors import Invalid, NotAllowedNow
from tests.support.services import open311_terms, use_open311, write_file

SERVICES = """<?xml version="1.0" encoding="utf-8"?>
<services xmlns:m="urn:town" is_array="true">
  <service><service_code>007</service_code><service_name>Gehwegschäden
    </service_name><metadata>TRUE</metadata><type>Batch</type><description/></service>
  <service><service_code>007</service_code><service_name>The same, in another group</service_name></service>
</services>"""
DEFINITION = """<service_definition><service_code>007</service_code><attributes>
  <attribute><code>street_id</code><variable>true</variable><required>true</required><order>10</order>
    <automated>hidden_field</automated><datatype>string</datatype><values/></attribute>
  <attribute><code>side</code><variable>true</variable><required>false</required><order>9</order>
    <datatype>singlevaluelist</datatype><description>Which side?</description>
    <values><value><key>0</key><name>North</name></value></values></attribute>
  <attribute><code>caller_id</code><variable>false</variable><required>true</required>
    <automated>server_set</automated><description>Caller's ID</description></attribute>
  <attribute><code>notice</code><variable>false</variable><required>true</required>
    <description>Private paths are not ours.</description></attribute>
</attributes></service_definition>"""


def sync(desk):
    return load_services(organization=desk.organization, provider=desk.provider)


def category(desk, code):
    return desk.organization.categories.get(code=code)


def command(*arguments):
    call_command("provider", *arguments, "--org", "demo", stdout=(out := StringIO()), stderr=out)
    return out.getvalue()


def test_answers_are_validated_frozen_and_sent_as_attributes(town):
    assert "town: 5 added" in command("sync")
    with pytest.raises(Invalid) as refusal:
        town.submit(category="SBX-POTHOLE", attributes={"depth_cm": "deep"})
    assert set(refusal.value.faults) == {"attribute-position", "attribute-depth_cm"}

    answers = {"position": "road", "depth_cm": "4.5", "nearby": ["school", "stop"], "first_seen": "2026-01-05T08:30Z"}
    operation = town.submit(category="SBX-POTHOLE", attributes=answers)
    town.organization.categories.update(attributes=[])
    [stored] = town.stored(town.run(operation))
    assert {name: value for name, value in stored.payload.items() if "[" in name} == {
        "attribute[position]": "road",
        "attribute[depth_cm]": "4.5",
        "attribute[nearby][]": ["school", "stop"],
        "attribute[first_seen]": "2026-01-05T08:30:00+00:00",
    }


def test_a_definition_in_xml_gives_questions_notices_and_a_warning(desk, server):
    desk.use_terms(open311_terms(server.url, format="xml", jurisdiction_id="town.example"))
    server.replies = lambda heard: (200, SERVICES if heard.path == "/services.xml" else DEFINITION)
    synced, loaded = sync(desk), category(desk, "007")
    assert (synced.added, loaded.name, loaded.service_type) == (1, "Gehwegschäden", "batch")
    asked = [(one.label, one.required, one.values) for one in attributes.questions(loaded)]
    assert asked == [("Which side?", False, {"0": "North"}), ("street_id", True, {})]
    assert attributes.notices(loaded) == ["Private paths are not ours."]
    assert "caller_id" in synced.warnings[0]
    assert {heard.query["jurisdiction_id"] for heard in server.heard} == {"town.example"}


def test_a_definition_in_json_may_spell_everything_as_text_or_as_numbers(desk, server):
    question = {"code": 1, "required": "true", "datatype": "multivaluelist", "values": {"value": [{"key": 2}]}}
    listing = {"services": [{"service_code": 584, "metadata": "true"}, {"service_code": 9, "metadata": "false"}]}
    server.replies = lambda heard: (200, listing if heard.path == "/services.json" else [{"attributes": question}])
    assert (sync(desk).added, len(server.heard)) == (2, 2)
    assert attributes.check(category(desk, "584"), {"1": "2"}) == ({"1": ["2"]}, {})


def test_a_later_sync_follows_the_provider_and_keeps_the_admins_choices(desk, server):
    listing = [{"service_code": code, "service_name": code} for code in "abc"]
    server.replies = lambda heard: (200, listing)
    sync(desk)
    desk.organization.categories.filter(code="a").update(consequence="high", is_active=False)
    listing[0]["service_name"], gone = "Renamed", listing.pop()
    assert str(sync(desk)).startswith("0 added, 1 changed, 1 unchanged, 1 switched off")
    renamed = category(desk, "a")
    assert (renamed.name, renamed.consequence, renamed.is_active) == ("Renamed", "high", False)
    assert (category(desk, "c").is_active, category(desk, "pothole").is_active) == (False, True)
    listing.append(gone)
    sync(desk)
    assert category(desk, "c").is_active


@pytest.mark.parametrize("reply", [(200, []), (200, "<html>Maintenance</html>"), (500, [])])
def test_a_list_that_is_empty_or_unreadable_changes_nothing(desk, server, reply):
    server.replies = lambda heard: (200, [{"service_code": "a"}])
    sync(desk)
    server.replies = lambda heard: reply
    with pytest.raises(NotAllowedNow, match="No category was changed"):
        sync(desk)
    assert category(desk, "a").is_active


def test_a_service_whose_definition_fails_is_skipped_and_named(desk, server):
    listing = [{"service_code": "a", "metadata": True}, {"service_code": "b"}]
    server.replies = lambda heard: (200, listing) if heard.path == "/services.json" else (500, "")
    with pytest.raises(CommandError, match=r"Skipped a: .* \(HTTP 500\)"):
        command("sync", "town")
    assert [one.code for one in desk.organization.categories.exclude(synced_from="")] == ["b"]


def test_a_provider_that_asks_for_time_is_asked_for_no_further_definition(desk, server):
    listing = [{"service_code": code, "metadata": True} for code in "abc"]
    busy = 429, [], {"Retry-After": 3600}
    server.replies = lambda heard: (200, listing) if heard.path == "/services.json" else busy
    with pytest.raises(NotAllowedNow, match="3,600 seconds"):
        sync(desk)
    assert len(server.heard) == 2


def test_a_number_is_frozen_without_an_exponent():
    asking = Category(attributes=[{"code": "n", "label": "Depth", "datatype": "number"}])
    frozen = [attributes.check(asking, {"n": given})[0]["n"] for given in ("0.0000001", "1e3", "0")]
    assert frozen == ["0.0000001", "1000", "0"]


def test_synced_categories_go_to_their_provider_and_the_rest_stay(desk):
    desk.organization.categories.create(code="SBX-SIGN", name="Ours already")
    town = registry.register(terms=open311_terms(desk.sandbox.open311_url), organization=desk.organization)[0].provider
    assert "goes to highways" in load_services(organization=desk.organization, provider=town).skipped[0]
    operations = [desk.submit(category=code) for code in ("SBX-LAMP", "SBX-SIGN", "pothole")]
    desk.work()
    desk.provider_id = town.pk
    desk.work()
    assert [desk.stored(operation)[0].protocol for operation in operations] == ["open311", "intake-v1", "intake-v1"]


def test_the_command_routes_a_category_to_a_second_provider(desk, tmp_path):
    file = write_file(tmp_path, desk.sandbox.open311_url, {}, "open311", "town")
    assert "it takes pothole" in command("add", str(file), "--category", "pothole")
    assert [desk.submit(category=code).provider.name for code in ("pothole", "streetlight")] == ["town", "highways"]
    assert "town, version 1: open311" in command("list")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no provider that lists its services"),
        (["highways"], "no list of services"),
        (["nope"], "It has: highways"),
    ],
)
def test_a_provider_that_cannot_be_synced_is_refused_with_the_cause(desk, arguments, message):
    with pytest.raises(CommandError, match=message):
        command("sync", *arguments)


def test_an_admin_syncs_their_own_organization_and_no_other(desk, other_desk):
    for one in (other_desk, desk):
        use_open311(one)
    admin = desk.person("admin", Role.ADMIN)
    User.objects.filter(pk=admin.pk).update(is_staff=True)
    browser = desk.browser(admin)
    for slug in ("elsewhere", "demo"):
        form = {"action": f"sync-{slug}", "_selected_action": desk.provider_id, "index": 0}
        page = browser.post("/admin/recovery/provider/", form, follow=True)
    assert [str(message)[:13] for message in page.context["messages"]] == ["town: 5 added"]
    assert [one.organization.categories.count() for one in (desk, other_desk)] == [7, 2]
    assert browser.get(f"/admin/recovery/provider/{desk.provider_id}/change/").status_code == 200


def test_a_dropped_category_that_an_admin_switches_on_keeps_its_type(desk, server):
    listing = [{"service_code": code, "type": "batch"} for code in "ab"]
    server.replies = lambda heard: (200, listing)
    sync(desk)
    listing.pop()
    sync(desk)
    desk.organization.categories.update(is_active=True)
    assert desk.submit(category="b").content["service_type"] == "batch"


def test_an_upgrade_takes_the_mark_of_dropping_out_of_the_type(desk):
    Category.objects.update(service_type="dropped")
    Category.objects.filter(code="pothole").update(is_active=False)
    import_module("intake.migrations.0007_category_dropped").move_marks(apps, None)
    assert list(Category.objects.values_list("service_type", "is_dropped")) == [("", True), ("", False)]
