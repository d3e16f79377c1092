import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.sandbox_callers import follow_up, payload, problem


def test_a_request_is_stored_and_its_receipt_hashes_the_bytes(sandbox, intake):
    body = payload("Länk till ärendet 💡")
    reply = intake.send(body)
    [stored] = sandbox.requests("ärendet")
    assert reply.status_code == 201
    assert stored.payload == body
    assert reply.json() == {
        "request_id": stored.request_id,
        "operation_id": body["operation_id"],
        "organization": "demo",
        "version": 1,
        "payload_sha256": hashlib.sha256(reply.request.content).hexdigest(),
        "created_at": stored.created_at,
    }


def test_a_replay_and_a_lookup_give_the_first_receipt(sandbox, intake):
    body = payload()
    assert problem(intake.look_up(body)) == (404, "not-found")
    first, again = intake.send(body), intake.send(body)
    assert again.status_code == 200
    assert first.json() == again.json() == intake.look_up(body).json()
    assert sandbox.count() == 1


def test_simultaneous_deliveries_make_one_request(sandbox, intake):
    with ThreadPoolExecutor(16) as pool:
        statuses = sorted(reply.status_code for reply in pool.map(intake.send, [payload()] * 16))
    assert statuses == [200] * 15 + [201]
    assert sandbox.count() == 1


def test_a_key_is_bound_to_its_payload(sandbox, intake):
    body = payload()
    intake.send(body)
    assert problem(intake.send(body | {"asset": "L-2"})) == (422, "key-reused")
    assert sandbox.count() == 1


def test_a_key_is_scoped_to_organization_and_action(intake):
    body = payload()
    request_id = intake.send(body).json()["request_id"]
    assert intake.send(body | {"organization": "other"}).status_code == 201
    photo = follow_up(operation_id=body["operation_id"], file="abc")
    assert intake.send(photo, f"/requests/{request_id}/attachments").status_code == 201


def test_nothing_is_committed_after_deliver_by(sandbox, intake):
    sandbox.configure(latency=0.2)
    assert problem(intake.send(payload(), within=0.1)) == (412, "too-late")
    assert sandbox.count() == 0


@pytest.mark.parametrize(
    ("fields", "options", "cause"),
    [
        ({"asset": ""}, {}, "asset"),
        ({"organization": ["demo"]}, {}, "organization"),
        ({}, {"headers": {"Idempotency-Key": "bare"}}, "quoted"),
        ({}, {"headers": {"Deliver-By": "2030-01-01T00:00:00"}}, "Deliver-By"),
        ({}, {"content": b"\xff{"}, "not JSON"),
        ({}, {"content": b'{"operation_id": "\\ud800"}'}, "not JSON"),
        ({}, {"content": b"[]"}, "object"),
    ],
)
def test_a_bad_delivery_is_refused_with_its_cause(sandbox, intake, fields, options, cause):
    reply = intake.send(payload(**fields), **options)
    assert problem(reply) == (422, "invalid")
    assert cause in reply.json()["detail"]
    assert (sandbox.count(), len(sandbox.calls())) == (0, 1)


def test_each_token_opens_only_its_own_routes(sandbox, intake, http):
    write = intake.send(payload(), headers={"Authorization": f"Bearer {sandbox.read_token}"})
    read = http.get("/requests", headers={"Authorization": f"Bearer {sandbox.write_token}"})
    assert problem(write) == problem(read) == (401, "forbidden")
    assert sandbox.count() == 0


def test_the_listing_pages_from_an_inclusive_time(sandbox, intake):
    sandbox.configure(page_size=2)
    receipts = [intake.send(payload()).json() for _ in range(5)]
    since = receipts[1]["created_at"]
    first = intake.get("/requests", since=since, cursor="").json()
    assert first["items"] == receipts[1:3]
    assert intake.get("/requests", since=since, cursor=first["next"]).json() == {"items": receipts[3:], "next": None}


@pytest.mark.parametrize("query", [{"since": "yesterday"}, {"cursor": "x"}])
def test_a_bad_listing_query_is_refused(intake, query):
    assert problem(intake.get("/requests", **query)) == (422, "invalid")


def test_an_amendment_applies_once_and_raises_the_version(sandbox, intake):
    original = payload()
    request_id = intake.send(original).json()["request_id"]
    body, path = follow_up(description="Two lamps out"), f"/requests/{request_id}/amendments"
    first, again = (intake.send(body, path, headers={"If-Match": '"1"'}) for _ in range(2))
    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json() == again.json() == intake.look_up(body).json()
    assert (first.json()["request_id"], first.json()["version"]) == (request_id, 2)
    current = intake.get(f"/requests/{request_id}").json()
    assert (current["version"], current["status"], current["description"]) == (2, "open", "Two lamps out")
    assert (current["operation_id"], current["organization"]) == (original["operation_id"], "demo")
    assert intake.look_up(original).json()["version"] == 1
    assert [item.payload for item in sandbox.requests()[0].amendments] == [body]


def test_an_amendment_needs_the_present_version(sandbox, intake):
    request_id = intake.create()
    body, path = follow_up(asset="L-2"), f"/requests/{request_id}/amendments"
    assert sandbox.bump_version(request_id) == 2
    assert problem(intake.send(body, path, headers={"If-Match": '"1"'})) == (412, "version-changed")
    assert problem(intake.send(body, path)) == (422, "invalid")
    assert sandbox.requests()[0].amendments == []


def test_an_attachment_is_no_new_request_or_version(sandbox, intake):
    request_id = intake.create()
    intake.send(follow_up(file="abc"), f"/requests/{request_id}/attachments")
    [stored] = sandbox.requests()
    assert (stored.version, len(stored.attachments), intake.listed()) == (1, 1, [request_id])


def test_only_an_open_request_can_be_withdrawn(sandbox, intake):
    unwanted, repaired = intake.create(), intake.create()
    sandbox.set_status(repaired, "closed")
    assert intake.send(follow_up(reason="Duplicate"), f"/requests/{unwanted}/withdrawals").status_code == 201
    assert problem(intake.send(follow_up(reason="Duplicate"), f"/requests/{repaired}/withdrawals")) == (422, "invalid")
    assert [(item.status, len(item.withdrawals)) for item in sandbox.requests()] == [("withdrawn", 1), ("closed", 0)]


def test_a_follow_up_key_is_bound_to_its_parent(intake):
    body = follow_up(reason="Duplicate")
    intake.send(body, f"/requests/{intake.create()}/withdrawals")
    assert problem(intake.send(body, f"/requests/{intake.create()}/withdrawals")) == (422, "key-reused")


def test_a_follow_up_needs_a_request_of_its_own_organization(intake):
    for request_id in ("SR-0", intake.create(organization="other")):
        assert problem(intake.send(follow_up(reason="No"), f"/requests/{request_id}/withdrawals")) == (422, "invalid")


def test_an_unknown_request_is_not_found(intake):
    assert problem(intake.get("/requests/SR-0")) == (404, "not-found")
