import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intake.assistant.engine.punctuation import only_tidied, tidy
from intake.assistant.engine.words import words


@pytest.mark.parametrize(
    ("typed", "tidied"),
    [
        ("  lamp 14   is out ", "Lamp 14 is out."),
        ("lamp out ,very dark . please fix !", "Lamp out, very dark. Please fix!"),
        ("hole on Mill Rd. near no. 4, opp. the pub", "Hole on Mill Rd. near no. 4, opp. the pub."),
        ("on Mill Rd", "On Mill Rd."),
        ("t06522 is 1.5 m from 1,200 N. high St, e.g. here", "t06522 is 1.5 m from 1,200 N. high St, e.g. here."),
        ("see https://example.org/a,b", "See https://example.org/a,b"),
        ("it's dark,\r\n\r\nécole (north side)", "It's dark.\nÉcole (north side)."),
        (" \n ", ""),
    ],
)
def test_tidying(typed, tidied):
    assert tidy(typed) == tidied


@settings(derandomize=True, max_examples=300)
@given(st.text("abRd1é .,!?()\n"))
def test_tidying_changes_no_word(text):
    assert words(tidy(text)) == words(text)


@pytest.mark.parametrize(
    ("tidied", "same"),
    [
        ("Not fixed. Hole 1.5m wide, on Mill Rd!", True),
        ("Fixed. Hole 1.5m wide on Mill Rd.", False),
        ("Not fixed. Hole 15m wide on Mill Rd.", False),
        ("Not fixed. Hole 1,5m wide on Mill Rd.", False),
        ("Not fixed \u2705 hole 1.5m wide on Mill Rd.", False),
    ],
)
def test_another_tidying_counts_only_if_it_keeps_every_word(tidied, same):
    assert only_tidied("not fixed hole 1.5m wide on mill rd", tidied) == same
