"""A token that is narrowed to some units or categories reads and edits nothing else."""

import pytest

from recovery.authority.models import Role, Unit


@pytest.mark.parametrize(
    ("narrowing", "theirs"),
    [({"units": ["front-desk"]}, {"unit": "parks"}), ({"categories": ["streetlight"]}, {"category": "pothole"})],
)
def test_narrowing_covers_reads_and_edits(bare, narrowing, theirs):
    Unit.objects.create(organization=bare.organization, code="parks", name="Parks")
    person, ours = bare.person("everywhere", Role.STAFF, Role.REVIEWER), {"unit": "front-desk"}
    cases = [bare.settled("drop_after", user=person, **ours | more) for more in ({}, theirs)]
    usual = ours | {"category": "streetlight", "description": "Out."}
    drafts = [bare.api("POST", "/drafts", usual | more, user=person).json() for more in ({}, theirs)]
    token = bare.token(person, **narrowing)

    def call(method, path, body=None):
        return bare.api(method, path, body, token=token)

    for path, only in (("/operations", str(cases[0].pk)), ("/cases", str(cases[0].pk)), ("/drafts", drafts[0]["id"])):
        assert [item["id"] for item in call("GET", path).json()["items"]] == [only]
    hidden = f"/drafts/{drafts[1]['id']}"
    answers = [
        call("GET", f"/operations/{cases[1].pk}"),
        call("GET", hidden),
        call("PATCH", hidden, {"revision": 1, "description": "Changed."}),
        call("DELETE", hidden),
        call("POST", "/suggestions", {"text": "Out.", "draft_id": drafts[1]["id"]}),
    ]
    assert [answer.status_code for answer in answers] == [404] * 5
    assert call("PATCH", f"/drafts/{drafts[0]['id']}", {"revision": 1} | theirs).status_code == 403
    assert call("POST", "/drafts", usual | theirs).status_code == 403
