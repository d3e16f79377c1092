from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import httpx
import pytest

from tests.support.sandbox_callers import eventually

POTHOLE = {"service_code": "SBX-POTHOLE", "attribute[position]": "road"}
UPDATE = {"update_id": "u1", "status": "OPEN", "updated_datetime": "2030-01-01T00:00:00Z", "description": "Two lamps"}


def xml(reply, root):
    document = ElementTree.fromstring(reply.content)
    assert document.tag == root
    return document


def test_services_of_every_type_are_listed_in_both_formats(open311):
    services = open311.get("services.json").json()
    assert {service["type"] for service in services} == {"realtime", "batch", "blackbox"}
    document = xml(open311.get("services.xml"), "services")
    assert [(item.findtext("service_code"), item.findtext("metadata")) for item in document.findall("service")] == [
        (service["service_code"], str(service["metadata"]).lower()) for service in services
    ]


def test_a_definition_has_attributes_and_their_values(open311):
    document = xml(open311.get("services/SBX-POTHOLE.xml"), "service_definition")
    assert [key.text for key in document.findall("attributes/attribute[code='position']/values/value/key")] == [
        "road",
        "path",
    ]
    assert open311.get("services/SBX-POTHOLE.json").json()["attributes"][0]["required"] is True
    assert open311.get("services/none.json").status_code == 404


def test_the_same_form_twice_makes_two_requests(sandbox, open311):
    assert open311.create() != open311.create()
    assert (len(sandbox.requests("Lamp out")), len(sandbox.calls("Lamp out"))) == (2, 2)


def test_text_and_lists_arrive_intact_and_the_key_is_not_kept(sandbox, open311):
    fields = POTHOLE | {"description": "Länk & <ärende> 💡", "attribute[nearby][]": ["school", "stop"]}
    request_id = xml(open311.send("requests.xml", **fields), "service_requests").findtext("request/service_request_id")
    assert sandbox.requests()[0].payload == fields | {"address_string": "1 Example Row"}
    found = xml(open311.get(f"requests/{request_id}.xml"), "service_requests")
    assert found.findtext("request/description") == fields["description"]
    assert sandbox.calls(sandbox.write_token) == []


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"api_key": "wrong"}, 403, "api_key"),
        ({"reference": "ours"}, 400, "Unknown field"),
        ({"service_code": ""}, 400, "service_code"),
        ({"address_string": "", "lat": "1"}, 400, "lat and long"),
        ({"description": "x" * 4001}, 400, "4000"),
        ({"service_code": "SBX-POTHOLE"}, 400, "attribute[position] is required"),
        (POTHOLE | {"attribute[nearby][]": ["moon"]}, 400, "one of"),
        (POTHOLE | {"attribute[depth_cm]": "deep"}, 400, "number"),
        (POTHOLE | {"attribute[first_seen]": "Monday"}, 400, "first_seen"),
    ],
)
def test_a_bad_form_is_refused_with_its_cause(sandbox, open311, fields, status, cause):
    reply = open311.send("requests.xml", **fields)
    assert (reply.status_code, sandbox.count()) == (status, 0)
    assert cause in xml(reply, "errors").findtext("error/description")


def test_an_unknown_service_is_realtime_unless_strict(sandbox, open311):
    assert open311.create(service_code="other") == sandbox.requests()[0].request_id
    sandbox.configure(strict_services=True)
    assert open311.send(service_code="other").status_code == 400


def test_a_batch_token_turns_into_an_id(sandbox, open311):
    sandbox.configure(token_delay=0.3)
    [answer] = open311.send(service_code="SBX-TREE").json()
    path = f"tokens/{answer['token']}.json"
    assert "service_request_id" not in answer
    request_id = eventually(lambda: open311.get(path).json()[0].get("service_request_id"))
    [stored] = sandbox.requests()
    assert request_id == stored.request_id
    assert datetime.now(UTC) - datetime.fromisoformat(stored.created_at) >= timedelta(seconds=0.3)


def test_any_service_can_give_a_token_that_is_pending_until_approved(sandbox, open311):
    sandbox.script("Lamp out", "token", delay=600)
    token = open311.send().json()[0]["token"]
    path = f"tokens/{token}.json"
    assert open311.get(path).json() == [{"token": token}]
    sandbox.configure(pending_token_404=True)
    assert (open311.get(path).status_code, open311.listed()) == (404, [None])
    sandbox.approve(sandbox.requests()[0].request_id)
    assert open311.get(path).status_code == 200
    assert [call.kind for call in sandbox.calls("Lamp out")] == ["write", "token", "token", "token"]


def test_a_blackbox_never_gives_an_id(sandbox, open311):
    [answer] = open311.send(service_code="SBX-LITTER").json()
    assert not {"token", "service_request_id"} & set(answer)
    assert (open311.listed(), sandbox.count()) == ([None], 1)


def test_a_search_filters_by_service_and_dates_unless_told_not_to(sandbox, open311):
    today = datetime.now(UTC)
    old, _too_old = (sandbox.plant(protocol="open311", created_at=today - timedelta(days)) for days in (5, 91))
    lamp, pothole = open311.create(), open311.create(**POTHOLE)
    shown = open311.get(f"requests/{lamp}.json").json()[0]["requested_datetime"]
    assert open311.listed(service_code="SBX-POTHOLE,none", unheard_of="x") == [pothole]
    assert open311.listed(service_code="SBX-LAMP", start_date=shown, end_date=shown) == [lamp]
    assert open311.listed(start_date=shown) == [lamp, pothole]
    assert open311.get("requests.json", start_date="Monday").status_code == 400
    sandbox.configure(ignore_filters=True)
    assert open311.listed(service_code="none", start_date=shown) == [old.request_id, lamp, pothole]


def test_a_search_pages_at_fifty_with_its_quirks(sandbox, open311):
    ids = [sandbox.plant(protocol="open311").request_id for _ in range(52)]
    assert [open311.listed(), open311.listed(page=2), open311.listed(page=3)] == [ids[:50], ids[50:], []]
    assert open311.listed(page=2, page_size=2) == ids[2:4]
    sandbox.configure(past_last_page_404=True)
    assert open311.get("requests.json", page=3).status_code == 404
    sandbox.configure(ignore_paging=True)
    assert open311.listed(page=3, page_size=2) == ids[:50]


def test_a_search_can_leave_out_descriptions(sandbox, open311):
    open311.create()
    assert open311.get("requests.json").json()[0]["description"] == "Lamp out"
    sandbox.configure(no_descriptions=True)
    assert "description" not in open311.get("requests.json").json()[0]


def test_a_moderated_request_is_invisible_until_approved(sandbox, open311):
    sandbox.configure(moderation=True)
    request_id = open311.create()
    assert (open311.listed(), open311.get(f"requests/{request_id}.json").status_code) == ([], 404)
    sandbox.approve(request_id)
    assert (open311.listed(), open311.get(f"requests/{request_id}.json").status_code) == ([request_id], 200)


@pytest.mark.parametrize(
    ("fault", "status", "stored"),
    [("bad_request_after", 400, 1), ("invalid", 400, 0), ("busy", 429, 0), ("forbidden", 403, 0)],
)
def test_refusals_are_in_the_protocols_words(sandbox, open311, fault, status, stored):
    sandbox.script("Lamp out", fault)
    reply = open311.send()
    assert (reply.status_code, reply.json()[0]["code"], sandbox.count()) == (status, status, stored)


def test_a_search_follows_the_lookup_script(sandbox, open311):
    sandbox.script("Lamp out", "drop_after", lookup="empty")
    with pytest.raises(httpx.RemoteProtocolError):
        open311.send()
    assert (open311.listed(), sandbox.count()) == ([], 1)
    sandbox.set_lookup("Lamp out", "refuse")
    assert open311.get("requests.json").status_code == 502
    assert open311.listed(service_code="SBX-SIGN") == []


def test_a_control_character_is_stored_and_then_breaks_the_search(sandbox, open311):
    assert open311.send(description="Lamp\vout").status_code == 500
    assert (sandbox.count(), open311.get("requests.json").status_code) == (1, 500)


def test_updates_are_stored_and_listed(sandbox, open311):
    request_id = open311.create()
    [answer] = open311.post("servicerequestupdates.json", service_request_id=request_id, **UPDATE).json()
    [listed] = xml(open311.get("servicerequestupdates.xml"), "service_request_updates").findall("request_update")
    assert [listed.findtext(name) for name in ("update_id", "service_request_id", "description")] == [
        answer["update_id"],
        request_id,
        "Two lamps",
    ]
    assert open311.post("servicerequestupdates.json", service_request_id="SR-0", **UPDATE).status_code == 400
    assert [len(stored.updates) for stored in sandbox.requests()] == [1]


def test_a_format_that_is_not_offered_is_404(sandbox, open311):
    sandbox.configure(open311_format="xml")
    assert [open311.send().status_code, open311.get("services.json").status_code] == [404, 404]
    assert open311.send("requests.xml").status_code == 201


def test_each_protocol_lists_only_its_own_requests(sandbox, open311, intake):
    first, second = open311.create(), intake.create()
    assert (open311.listed(), intake.listed(), sandbox.count()) == ([first], [second], 2)
