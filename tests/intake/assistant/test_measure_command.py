import pytest
from django.core.management import CommandError, call_command


@pytest.fixture
def measure(tmp_path, capsys):
    def measure(train, test, *options):
        (tmp_path / "train.csv").write_text(train)
        (tmp_path / "test.csv").write_text(test)
        call_command("assistant", "measure", tmp_path / "train.csv", tmp_path / "test.csv", "--no-embedder", *options)
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return measure


def test_it_measures_any_pair_of_files_as_people_save_them(measure):
    train = "\ufeffCategory;Text\nA1;zorbling skronked\n\nB2;quux frobbed\nB2;\n"
    test = "text,category\nzorbling,a1\nquux,B2\nquux,A1\nzorbling,C3\n"
    lines = measure(train, test)
    assert "all 50.0% 75.0%" in lines
    assert [line.split()[0] for line in lines if "%" in line] == ["all", "20", "5", "0"]
    assert lines[0].endswith("a category: 1.")
    assert lines[-1].endswith("counted as wrong: 1.")


def test_a_column_with_an_unusual_name_is_asked_for(measure):
    file = "zq,category\na deep hole,Pothole\nit is dark,Lamp\n"
    with pytest.raises(CommandError, match=r"train\.csv: No column holds the text.*--text"):
        measure(file, file)
    assert "all 100.0% 100.0%" in measure(file, file, "--text", "zq", "--examples", "all")
