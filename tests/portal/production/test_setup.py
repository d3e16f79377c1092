import io
import re

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from recovery.authority.models import GrantRevision, Organization, Role
from tests.support.accounts import NEW, enrol, follow_link, is_signed_in, sign_in

FIRST = {"org": "north", "name": "North Council", "admin": "first", "email": "first@example.org"}


def link_from(*command, **options):
    out = io.StringIO()
    call_command(*command, stdout=out, **options)
    return re.search(r"http\S+", out.getvalue())[0]


def test_only_the_first_admin_is_a_superuser(db):
    assert follow_link(link_from("setup", duty_role="Highways officer", **FIRST))
    link_from("setup", org="south", name="South Council", admin="second", email="second@example.org")

    assert sign_in("first", NEW).client.get("/admin/").status_code == 200
    assert Organization.objects.get(slug="north").duty_role == "Highways officer"
    assert [user.username for user in User.objects.filter(is_superuser=True)] == ["first"]
    assert {grant.role for grant in User.objects.get(username="second").grants.all()} == set(Role)
    assert {revision.changed_by for revision in GrantRevision.objects.all()} == {"streetdesk setup"}


@pytest.mark.parametrize(
    ("change", "said"),
    [({"org": "demo"}, "set up already"), ({"email": "nonsense"}, "email"), ({"admin": None}, "--admin is missing")],
)
def test_a_wrong_answer_creates_nothing(desk, change, said):
    with pytest.raises(CommandError, match=said):
        call_command("setup", **FIRST | change)
    assert Organization.objects.count() == 1


def test_the_command_line_lets_a_locked_out_person_back_in(desk):
    enrol(sign_in(desk.staff).client)
    assert follow_link(link_from("unlock", desk.staff.username, reset=True))
    assert is_signed_in(sign_in(desk.staff, NEW).client)
