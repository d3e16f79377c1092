import pytest
import shapely

from intake.imports.places import Places
from intake.places import areas, loading
from intake.places.models import Entry, Shape, Source
from tests.support import maps
from tests.support.files import geojson, map_file, remarks
from tests.support.maps import at, box


def stored(kind):
    return list(Entry.objects.filter(kind=kind).order_by("name").values_list("name", flat=True))


@pytest.mark.parametrize("extract", [maps.extract_pbf, maps.extract_xml])
def test_an_extract_gives_streets_addresses_junctions_and_landmarks(load, extract):
    assert load(extract(), "places").notes == ["It gives 4 addresses, 3 junctions, 3 landmarks, 4 streets, 1 postcode."]
    assert stored("landmark") == ["Exampleton Library", "Fable Park", "The Blue Teapot"]


def test_a_new_extract_replaces_the_last_and_leaves_the_address_list(load):
    load("number,street,lat,lon\n1,Own Street,53,-2\n", "places")
    load(maps.extract_xml({"Old Road": [(0, 0), (1, 1)]}), "places")
    load(maps.extract_xml(), "places")
    assert "Own Street" in stored("street")
    assert "Old Road" not in stored("street")


def test_a_new_list_says_what_it_moves_and_what_it_removes(load):
    rows = [f"{number},Mill Road,53,-2.000{number}" for number in (1, 3, 5, 7)]
    content = "\n".join(["number,street,lat,lon", *rows])
    load(content, "places")
    again = load(content, "places", preview=True)
    assert (again.warnings, again.totals()) == ([], "0 new, 0 updated, 4 unchanged")
    fewer = "\n".join(["number,street,lat,lon", rows[0], "3,Mill Road,53.001,-2", "9,Mill Road,53,-2.0009"])
    preview = load(fewer, "places", preview=True)
    assert preview.totals() == "1 new, 1 updated, 1 unchanged"
    [warning] = preview.warnings
    assert all(words in warning for words in ("removes 2 places", "5 Mill Road", "7 Mill Road"))


@pytest.mark.parametrize("extract", [maps.extract_pbf, maps.extract_xml])
def test_the_same_extract_again_changes_nothing(load, extract):
    load(extract(), "places")
    again = load(extract(), "places", preview=True)
    assert (again.warnings, again.totals().startswith("0 new, 0 updated")) == ([], True)


def test_an_address_list_leaves_the_map(load, council):
    line = [[-2, 53], [-2.001, 53]]
    loading.replace(
        council, Source.Origin.LIST, [], [loading.Drawn.of("street", "Mill Road", "LineString", line, line)]
    )
    assert load("number,street,lat,lon\n1,Own Street,53,-2\n", "places").saved
    assert Shape.objects.get().name == "Mill Road"


def test_a_large_extract_is_to_be_cut_down_as_each_part_of_a_split_one_would_replace_the_last(load, monkeypatch):
    monkeypatch.setattr(Places, "most_bytes", 10)
    assert load(maps.extract_xml(), "places").refusal.endswith("cut it down to your own area.")


def test_a_damaged_extract_changes_nothing(load):
    load(maps.extract_pbf(), "places")
    for data in (maps.extract_pbf()[:-40], maps.extract_xml()[:-40]):
        assert "damaged, or was cut short" in load(data, "places").refusal
    assert len(stored("street")) == 4


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("NUMBER;STREET;POSTCODE", "12A;MILL ROAD;ZZ1 2AB"),
        ("UPRN;PAO_START_NUMBER;PAO_START_SUFFIX;STREET_DESCRIPTION;POSTCODE_LOCATOR", "1001;12;A;MILL ROAD;ZZ1 2AB"),
        ("Add_Number;AddNum_Suf;St_Name;St_PosTyp;Zip_Code", "12;a;Mill;Road;ZZ1 2AB"),
        ("Full address", "Flat 2, 12A, Mill Road, Exampleton, ZZ1 2AB"),
        ("Address;Postcode", "Mill Road 12a;zz1 2ab"),
    ],
)
def test_an_address_list_is_read_in_parts_or_in_one_line(load, header, row):
    assert load(f"{header};Lat;Lon\n{row};53,1;-2,1\n", "places").refusal == ""
    [address] = Entry.objects.filter(kind="address")
    assert (address.name, address.postcode, address.latitude) == ("12a Mill Road", "ZZ1 2AB", 53.1)


def test_a_whole_number_that_was_exported_with_a_point_is_read_without_it(load):
    load("number,house letter,street,zip,lat,lon\n12.0,A,Mill Road,11375.0,53,-2\n", "places")
    assert Entry.objects.values_list("name", "postcode").get(kind="address") == ("12a Mill Road", "11375")


def test_a_named_building_is_a_landmark_and_a_row_with_no_position_is_skipped(load):
    report = load('address,lat,lon\n"Fable School, 3 Mill Road",53,-2\n5 Mill Road,,\n', "places")
    assert (stored("landmark"), stored("address")) == (["Fable School"], ["3 Mill Road"])
    assert remarks(report) == {3: "It has no position."}


def test_an_address_list_on_a_grid_needs_its_system(load):
    content = "number,street,easting,northing\n1,Mill Road,383512,400421\n"
    assert "are not degrees" in load(content, "places").refusal
    assert load(content, "places", crs="EPSG:27700").saved


def test_an_address_list_needs_positions(load):
    assert "No column gives a position" in load("number,street\n1,Mill Road\n", "places").refusal


def wards(council):
    return list(council.areas.values_list("name", "is_boundary"))


@pytest.mark.parametrize("name", ["a.geojson", "a.shp", "a.gpkg"])
def test_wards_are_read_in_their_stated_system(load, council, name):
    layer = {"WD24CD": ["E1", "E2"], "WD24NM": ["Quay", "Dunes"]}
    layer["geometry"] = [shapely.box(651000 + east, 313000, 652000 + east, 314000).wkt for east in (0, 1000)]
    assert load(map_file(name, "EPSG:27700", Wards=layer), "areas").refusal == ""
    ward = areas.locate(council, (52.6575, 1.716)).ward
    assert (ward.name, ward.code) == ("Quay", "E1")


def test_the_boundary_is_a_files_only_area_or_the_one_around_the_rest(load, council):
    load(geojson(({}, box(-3, -1, 4, 7))), "areas")
    assert wards(council) == [("Boundary", True)]
    load(f'{maps.WARDS}Town,"{box(-3, -1, 4, 7)}"\n', "areas")
    assert wards(council) == [("Town", True), ("East", False), ("West", False)]


def test_new_wards_replace_the_old_and_one_ward_redraws_itself(load, council):
    load(maps.WARDS, "areas")
    assert "“East”" in load(maps.WARDS.replace("East", "Quay"), "areas").warnings[0]
    assert load(f'name,WKT\nWest,"{box(-9, -1, 4, 3)}"\n', "areas").totals() == "0 new, 1 updated, 0 unchanged"
    assert wards(council) == [("Quay", False), ("West", False)]


def test_parts_of_one_name_are_one_ward_and_a_closed_line_is_an_outline(load, council):
    ring = shapely.from_wkt(box(10, 10, 12, 12)).boundary.wkt
    load(f'{maps.WARDS}West,"{ring}"\n', "areas")
    assert [areas.locate(council, at(*spot)).ward.name for spot in ((0, 0), (11, 11))] == ["West", "West"]


def test_a_point_is_no_area(load):
    assert "no outline" in remarks(load(f"{maps.WARDS}Spot,POINT (-2 53)\n", "areas"))[4]
    assert "no outlines" in load("name,lat,lon\nWest,53,-2\n", "areas").refusal
