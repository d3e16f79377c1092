"""The provider file's Open311 terms."""

import json

import pytest

from recovery.rules import contract

HEAD = 'name = "town"\nurl = "https://example.org/v2"\nwrite_token_env = "KEY"\n'
LISTED = '[[contract.nothing_created]]\nstatus = 403\nmeans = "forbidden"\n'


def test_the_terms_survive_being_stored():
    terms = contract.parse(f'{HEAD}protocol = "open311"\nformat = "xml"\n{LISTED}'.encode())
    assert contract.Terms.model_validate(json.loads(json.dumps(terms.model_dump(by_alias=True)))) == terms
    assert (terms.format, terms.offers.nothing_created[0].status) == ("xml", 403)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ('protocol = "open311"\nformat = "yaml"', "format: Input should be 'json' or 'xml'"),
        ('protocol = "open311"\n' + LISTED.replace("403", "200"), "nothing_created.0.status"),
        ('protocol = "intake-v1"\n' + LISTED, "contract.nothing_created: Extra inputs"),
    ],
)
def test_a_mistake_is_named(rest, message):
    with pytest.raises(contract.InvalidProviderFile, match=message):
        contract.parse((HEAD + rest).encode())
