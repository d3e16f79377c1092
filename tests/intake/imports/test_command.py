import io

import pytest
from django.core.management import CommandError, call_command

from intake.assistant.models import Assistant
from intake.imports import limits
from tests.support.files import LAMPS, STORED, assets


@pytest.fixture
def command(council, tmp_path):
    def command(content, *options, kind="assets"):
        (tmp_path / "file.csv").write_text(content, "utf-8")
        out = io.StringIO()
        call_command("import", kind, str(tmp_path / "file.csv"), "--org", "town", *options, stdout=out, stderr=out)
        return out.getvalue()

    return command


def test_it_says_which_columns_it_used_and_what_it_did(command, council):
    said = command(LAMPS)
    assert "reference: “Asset ID”" in said
    assert said.endswith("Imported assets into town: 2 new, 0 updated, 0 unchanged.\n")
    assert assets(council) == STORED


def test_a_preview_shows_rows_as_they_would_be_saved(command, council):
    assert "Row 2, new: 00123 | Lamp column | Mill Road | 52.2001 | -0.1301" in command(LAMPS, "--preview")
    assert assets(council) == []


def test_a_refusal_names_the_option_that_answers_it(command, council):
    with pytest.raises(CommandError, match="Use --map reference=COLUMN"):
        command("watershed,type\nIN-1,Drain\n")
    command("watershed,type\nIN-1,Drain\n", "--map", "id=watershed", "--map", "description=")
    assert assets(council) == [("IN-1", "", "", None, None)]


def test_a_failed_import_names_its_rows_and_still_writes_the_report(command, tmp_path):
    with pytest.raises(CommandError, match="Row 4, bad: The reference is blank"):
        command(LAMPS + ",Bin,Quay,,\n", "--report", str(tmp_path / "rows.csv"))
    rows = (tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()
    assert rows[1:] == ["2,00123,new,no,", "3,00124,new,no,", "4,,bad,no,The reference is blank."]


@pytest.mark.parametrize(("name", "cause"), [("file.csv", "overwrite"), ("nowhere/rows.csv", "Cannot open")])
def test_a_report_that_cannot_be_written_stops_the_import_first(command, council, tmp_path, name, cause):
    with pytest.raises(CommandError, match=cause):
        command(LAMPS, "--report", str(tmp_path / name))
    assert (assets(council), (tmp_path / "file.csv").read_text("utf-8")) == ([], LAMPS)


def test_a_file_past_the_limit_is_refused_and_not_cut_short(command, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", len(LAMPS) - 10)
    with pytest.raises(CommandError, match="larger than the limit"):
        command(LAMPS)


def test_history_ends_with_the_assistant_retrained(command, council, settings):
    settings.EMBEDDER = "off"
    command("text,category\nThe lamp is dark,Lamp out\nA deep hole,Pothole\n", kind="history")
    assert Assistant.objects.get(organization=council).learned_from == 2
