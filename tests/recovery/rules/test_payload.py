"""Stored operations and providers' keys depend on these values, so they must never change."""

import re
import uuid

import pytest

from recovery.rules import payload


def test_an_operations_id_and_reference_are_fixed():
    operation_id = payload.operation_id(organization_id=1, user_id=2, key="call 3")
    assert operation_id == uuid.UUID("0dda4393-cacd-5978-a88d-ffd3768ebda2")
    assert payload.successor_id(operation_id) == uuid.UUID("b5c4d013-2777-577c-9b6b-064aba151666")
    assert payload.reference(operation_id) == "PWL-MHJ-46C"


def test_each_part_of_a_key_makes_another_id():
    keys = [(1, 2, "3"), (2, 2, "3"), (1, 3, "3"), (1, 2, "4"), (1, 23, ""), (12, 3, "")]
    ids = {payload.operation_id(organization_id=one, user_id=user, key=key) for one, user, key in keys}
    assert len(ids) == len(keys)


def test_references_can_be_read_out():
    references = {payload.reference(uuid.UUID(int=1), collisions) for collisions in range(500)}
    assert len(references) == 500
    assert all(re.fullmatch(r"\w{3}-\w{3}-\w{3}", one) and not set(one) & set("AEIOU01") for one in references)


def test_the_bytes_are_canonical_json():
    content = {"b": [1.0, 1e21, -0.0], "a": "tŷ\n", "A": {"z": None}}
    assert payload.canonical(content) == '{"A":{"z":null},"a":"tŷ\\n","b":[1,1e+21,0]}'.encode()


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("a\x00b", "a b"),
        ("a\r\nb\rc", "a\nb\nc"),
        ("a\ud800b", "a b"),
        (" a\tb ", "a\tb"),
        ("👩\u200d🔧", "👩\u200d🔧"),
    ],
    ids=ascii,
)
def test_only_what_cannot_be_carried_is_replaced(typed, kept):
    assert payload.clean_text(typed) == kept
