from decimal import Decimal

import pytest

from intake.assistant.engine.assets import AssetIndex

ROWS = [
    (1, "LC-0113", "Lamp 13", "Mill Road", 53.4000, -2.3000),
    (2, "LC-0214", "Lamp 14", "Mill Lane", 53.4100, -2.3000),
    (3, "LC-0314", "Lamp 14 outside the library", "Mill Road", 53.4003, -2.3000),
    (4, "LC-0414", "Lamp 14", "Station Road", Decimal("53.42"), Decimal("-2.3")),
    (5, "T06522", "Lime tree", "Bradgate Road", 53.4300, -2.3000),
    (6, "T06523", "Oak tree", "St John's Avenue", None, None),
    (7, "1200", None, None, None, None),
    (8, "GU/12/034", "Gully", "Mühlenstraße", 53.4500, -2.3000),
    (9, "GU/12", "Gully", "Station Road", 53.5000, -2.3000),
]


@pytest.fixture(scope="module")
def index():
    return AssetIndex(ROWS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lamp 14 outside the library on Mill Rd has been flickering all week", 3),
        ("street light 14 on mill ln", 2),
        ("lamp 14, Staton Road", 4),
        ("by the libary", 3),
        ("branch down on saint johns ave", 6),
        ("on brad gate road", 5),
        ("MUHLENSTRASSE", 8),
        ("blocked drain on Station Rd", 9),
        ("outside 1200 Bradgate Road", 5),
        ("number 1200 is broken", 7),
        ("gu 12 34 is blocked", 8),
        ("gu12034", 8),
        ("t06523 on Bradgate Road", 6),
        ("t06529 on St Johns Avenue", 6),
    ],
)
def test_a_sentence_finds_its_asset(index, text, expected):
    assert index.search(text)[0].id == expected


@pytest.mark.parametrize("typed", ["t06522", "t 6522", "TO6522", "T-06522", "t 065 22", "T006522"])
def test_other_spellings_are_the_same_reference(index, typed):
    best = index.search(f"about {typed}, please")[0]
    assert (best.reference, best.reasons) == ("T06522", ("reference",))


@pytest.mark.parametrize("typed", ["T06252", "T07522", "R06522", "t 5622", "T0622", "6522"])
def test_a_slip_is_a_similar_reference(index, typed):
    best = index.search(f"about {typed}, please")[0]
    assert (best.reference, best.reasons) == ("T06522", ("similar reference",))


def test_a_position_alone_finds_the_nearest(index):
    found = index.search("", near=(53.4004, -2.3))
    assert [(match.id, round(match.metres)) for match in found] == [(3, 11), (1, 44)]


def test_a_distant_position_still_breaks_a_tie(index):
    assert [index.search("Station Road", near=(latitude, -2.3))[0].id for latitude in (53.3, 53.6)] == [4, 9]


def test_a_reference_outranks_a_position(index):
    best = index.search("T06523", near=(53.4, -2.3))[0]
    assert (best.id, best.metres) == (6, None)


@pytest.mark.parametrize("text", ["", "hole in the road", ".* \x00", "x" * 100_000], ids=range(4))
def test_nothing_is_offered_without_evidence(index, text):
    assert index.search(text) == []


def test_the_limit_holds(index):
    assert len(index.search("Mill Road", limit=1)) == 1


def test_an_empty_register_finds_nothing():
    assert AssetIndex([]).search("lamp 14 T06522", near=(53.4, -2.3)) == []


def test_references_that_differ_only_in_zeros_are_both_offered():
    index = AssetIndex([(1, "A7", "", "", None, None), (2, "A007", "", "", None, None)])
    assert [match.id for match in index.search("a007")] == [2, 1]


def test_an_impossible_position_is_refused(index):
    with pytest.raises(ValueError, match="not a latitude"):
        index.search("lamp", near=(float("nan"), 0))
