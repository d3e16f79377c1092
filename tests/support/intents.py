"""Asks the ledger for operations and steps, with as little around them as it will take."""

import uuid

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from recovery import ledger
from recovery.authority.access import Access
from recovery.authority.models import Token
from recovery.rules import payload
from recovery.rules.states import Action
from tests.support.replies import answer, step_receipt


def with_token(desk, user, **fields):
    desk.token(user, **fields)
    return Access.of(user, desk.organization, Token.objects.latest("pk"))


def intent(desk, asset="LP-1", **fields):
    usual = {"category": "streetlight", "consequence": "high", "content": {"description": "Out."}, "sha256": "a" * 64}
    return ledger.Intent(unit=desk.unit, asset=asset, **usual | fields)


def accept(desk, wanted, operation_id=None, access=None):
    access = access or desk.access(desk.staff)
    return ledger.accept(access=access, operation_id=operation_id or uuid.uuid4(), intent=wanted)


def holds_asset_lock(desk, asset):
    with connection.cursor() as cursor:
        mine = "SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND classid = %s AND objid = hashtext(%s)::oid"
        cursor.execute(mine, [desk.organization.pk, asset])
        return cursor.rowcount == 1


def photo():
    name = default_storage.save(f"photos/{uuid.uuid4()}.jpg", ContentFile(b"picture")).removeprefix("photos/")
    return ledger.Step(uuid.uuid4(), Action.ATTACH, {"file": {"name": name, "sha256": payload.digest(b"picture")}})


def email():
    return ledger.Step(uuid.uuid4(), Action.EMAIL, {"to": "caller@example.org"})


def add(desk, request, *steps, user=None):
    return ledger.add_steps(access=desk.access(user or desk.staff), request=request, steps=list(steps))


def correct(desk, request, *, access=None, operation_id=None, based_on=None, version=None, as_note=False, **fields):
    wanted = intent(desk, **{"asset": request.asset, "sha256": "c" * 64} | fields)
    correction = ledger.Correction(wanted, {"description": "Out."}, based_on or request, version, as_note)
    access, operation_id = access or desk.access(desk.staff), operation_id or uuid.uuid4()
    return ledger.correct(access=access, operation=request, operation_id=operation_id, correction=correction)


def confirm(desk, step, **options):
    return answer(desk, step, step_receipt(step, **options))
