import csv
import json

import openpyxl
import pytest

from benchkit import BenchkitError


def test_text_stays_text_and_the_files_agree(study, server, tmp_path):
    texts = ["=1+1", "@SUM(A1) β", "-5 mg", "😀" * 20_000]
    server.answer = lambda body: texts[len(server.bodies) - 1]
    study.run("exam", "openai/m", base_url=server.url, name="+run")
    server.answer = lambda body: "A"
    study.run("exam", "openai/m", base_url=server.url, name="second")
    files = {file.name: file for file in study.export(tmp_path / "out")}
    book = openpyxl.load_workbook(files["results.xlsx"])
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    cells = [row[3] for row in book["responses"].iter_rows(min_row=2, max_row=5, values_only=True)]
    assert cells[:3] == texts[:3] and cells[3].endswith("the CSV file has all of it]")

    def rows(name):
        return list(csv.DictReader(files[name].read_text(encoding="utf-8-sig").splitlines()))

    assert [row["text"] for row in rows("responses.csv")[:4]] == [
        f"'{t}" for t in texts[:3]
    ] + texts[3:]
    first, second = rows("accuracy.csv")
    assert (first["run"], first["pending"], second["accuracy"]) == ("'+run", "4", "0.25")
    assert "lower bound" in first["note"]
    assert rows("compare.csv")[0]["difference"] == "-0.25"  # a number gets no apostrophe
    assert (
        json.dumps(next(book["accuracy"].iter_rows(min_row=3, values_only=True))[:5])
        == '["second", "exam", 4, 4, 0.25]'
    )


def test_an_export_that_cannot_be_made_leaves_nothing(study, server, tmp_path):
    with pytest.raises(BenchkitError, match="no results"):
        study.export(tmp_path / "out")
    study.run("exam", "openai/m", base_url=server.url)
    (tmp_path / "out" / "results.xlsx").mkdir(parents=True)
    with pytest.raises(BenchkitError, match="Could not write"):
        study.export(tmp_path / "out")
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["results.xlsx"]
