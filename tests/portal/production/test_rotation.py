import base64

from tests.support.desk import push


def test_two_webhook_secrets_work_while_one_replaces_the_other(desk, monkeypatch):
    old, new, other = (f"whsec_{base64.b64encode(letter * 32).decode()}" for letter in (b"a", b"b", b"c"))
    monkeypatch.setenv("SANDBOX_WEBHOOK_SECRET", f"{new} {old}")
    assert [push(secret, "{}").status_code for secret in (old, new, other)] == [204, 204, 401]


def test_a_write_token_that_is_replaced_too_late_loses_nothing(desk, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("SANDBOX_WRITE_TOKEN", "withdrawn")
        operation = desk.submit()
        desk.work()
    assert desk.stored(operation) == []
    assert desk.run(operation).state == "confirmed"
    assert len(desk.stored(operation)) == 1
