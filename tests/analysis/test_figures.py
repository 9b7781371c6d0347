"""Figures fit a journal's page as they are drawn, and exhibits rank the models alike."""

import json
import random
import re
from itertools import combinations
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from pdfminer.fontmetrics import FONT_METRICS

from benchkit import Study
from benchkit.analysis import reference, results, tabs, wording
from benchkit.analysis.exhibits import Figure, Table
from benchkit.analysis.figures import charts, drawing, pictures, row_plots
from benchkit.analysis.parts import accuracy, exam, flow, models, pairs, subgroups
from benchkit.analysis.results import View
from benchkit.store import manuscript_choices
from benchkit.store.exam import corrections
from benchkit.store.manuscript_choices import RunChoice
from tests.helpers import HEADER, add_replies, exam_rows, write_csv

MM = 25.4 / 110  # of a pixel, in the picture files
UNCLEAR = "Either A or maybe B, it is hard to tell"
LONG = "meta-llama/Meta-Llama-3.1-405B-Instruct-FP8 with a chain of thought, WIDE AND LONG"


class Text(NamedTuple):
    words: str
    points: float
    left: float
    top: float
    right: float
    bottom: float


def measured(figure):
    """The figure's width and height, and each text's box by Helvetica's published widths."""
    svg = ElementTree.fromstring(pictures.draw(figure, ("svg",))["svg"])
    margin = float(re.findall(r"[\d.]+", svg.find("{*}g").get("transform"))[0])
    texts = []
    for text in svg.findall(".//{*}text"):
        size = float(text.get("font-size").removesuffix("px"))
        widths = FONT_METRICS[
            "Helvetica-Bold" if text.get("font-weight") == "bold" else "Helvetica"
        ]
        length = size * sum(widths[1].get(letter, 1000) for letter in text.text) / 1000
        x, y, *turned = map(float, re.findall(r"-?[\d.]+", text.get("transform")))
        start = -length * {"start": 0, "middle": 0.5, "end": 1}[text.get("text-anchor")]
        box = x + start, y - 0.73 * size, x + start + length, y + 0.21 * size
        if turned:
            x += turned[-1]
            box = x - 0.73 * size, y - start - length, x + 0.21 * size, y - start
        texts.append(Text(text.text, size * MM / 25.4 * 72, *(side + margin for side in box)))
    return float(svg.get("width")), float(svg.get("height")), texts


def assert_fits(figure):
    width, height, texts = measured(figure)
    assert width * MM <= 170 and height * MM <= 205, figure.name
    assert min(text.points for text in texts) >= 7
    for text in texts:
        assert 0 <= text.left < text.right <= width and 0 <= text.top < text.bottom <= height, text
    for a, b in combinations(texts, 2):
        assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top


def named(shown, kind):
    return {each.name: each for each in shown if isinstance(each, kind)}


def items(figure, layer):
    return next(e["data"]["values"] for e in pictures.spec(figure)["layer"] if e["name"] == layer)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Forty models with long names, on thirty topics."""
    folder, chance = tmp_path_factory.mktemp("crowded"), random.Random(0)
    topics = [f"Haematology and medical oncology in the elderly, part {n}" for n in range(30)]
    rows = [[*row, topics[n % 30], chance.random()] for n, row in enumerate(exam_rows(60))]
    file = write_csv(folder / "exam.csv", [[*HEADER, "topic", "human_correct"], *rows])
    replies = [[f"{LONG} {n}", row[0], chance.choice("ABCD")] for n in range(40) for row in rows]
    with Study(folder / "study.duckdb") as study:
        study.import_questions(file, name="exam")
        file = write_csv(folder / "replies.csv", [["run", "question", "text"], *replies])
        study.import_responses(file, dataset="exam")
        yield study._db


@pytest.mark.parametrize("count", [3, 40])
def test_figures_fit_a_page_with_legible_text_and_no_overlap(crowded, count):
    view = View(tuple(f"{LONG} {n}" for n in range(count)))
    figures = named(tabs.all_exhibits(results.load(crowded, "exam", view)), Figure)
    for name in ("flow", "accuracy", "subgroups", "examinees", "differences"):
        assert name in figures and f"{name} 2" not in figures
    for figure in figures.values():
        assert_fits(figure)
    assert measured(figures["flow"])[0] * MM <= 85


def test_rows_that_no_page_holds_go_on_in_a_second_figure():
    rows = [row_plots.PlotRow(f"m{n}", [[row_plots.Estimate(0.5, text="50")]]) for n in range(90)]
    first, second = charts.figures("x", "X", row_plots.draw(rows, [row_plots.Panel("Share")]))
    assert (second.name, second.caption) == ("x 2", "X (continued)")
    assert len(items(first, "points")) == len(items(second, "points")) == 45
    assert_fits(second)


def test_a_fault_in_a_layout_costs_only_its_figure():
    (figure,) = charts.figures("x", "X", (1 / 0 for _ in "a"))
    with pytest.raises(pictures.FigureError, match="division by zero"):
        pictures.spec(figure)


@pytest.fixture
def four(study, tmp_path):
    """On the exam of four questions, with the key ABCD."""
    unread = ["A", UNCLEAR, UNCLEAR, UNCLEAR]
    add_replies(study, tmp_path, unread=unread, poor="BAAA", best="ABCD", fair="ABAA")


def test_a_mostly_unread_model_is_marked_last_and_never_the_reference(four, db):
    loaded = results.load(db, "exam", View(baseline="unread"))
    assert loaded.mostly_unread == {"unread"} and reference.of(loaded).run == "best"
    table, figure = accuracy.exhibits_of(loaded)
    assert list(table.cells["Model"]) == ["best", "fair", "poor", "unread §"]
    assert list(table.cells.iloc[-1][1:3]) == ["1 / 4", "25.0–100.0 possible"]
    assert len(items(figure, "points")) == 3
    table, figure = pairs.exhibits_of(loaded)
    assert list(table.cells["Model (A)"]) == ["fair", "poor"]
    assert "unread" not in json.dumps(pictures.spec(figure))


def test_the_authors_groups_head_the_rows_and_a_click_finds_its_row(four, db):
    ids = {run.name: run.id for run in results.main_runs(db)}
    chosen = {"poor": RunChoice(1, "Open"), "fair": RunChoice(2, "Open"), "best": RunChoice(3)}
    manuscript_choices.choose(db, {ids[name]: choice for name, choice in chosen.items()})
    table, figure = accuracy.exhibits_of(results.load(db, "exam"))
    listed = ["Open", "poor", "fair", "Other models", "best", "unread §"]
    assert list(table.cells["Model"]) == listed
    assert [text["text"] for text in items(figure, "texts") if text["text"] in listed] == listed
    behind = [(table.row_at(at) or {}).get("run") for at in range(6)]
    assert behind == [None, "poor", "fair", None, "best", "unread"]


def test_a_model_keeps_its_marker_in_any_view_and_leads_to_its_responses(four, db):
    def point_of_fair(view):
        points = items(accuracy.exhibits_of(results.load(db, "exam", view))[1], "points")
        return next(each for each in points if drawing.picked([each]) == {"run": "fair"})

    among_all, alone = point_of_fair(View()), point_of_fair(View(("fair",)))
    assert (among_all["fill"], among_all["shape"]) == (alone["fill"], alone["shape"])
    assert len(results.load(db, "exam").scores_behind(drawing.picked([alone]))) == 4


def test_the_flow_accounts_for_every_question_and_response(four, study, db):
    corrections.exclude(db, "exam", "q4", "Ambiguous.")
    (row,) = study.table("flow").to_dict("records")
    counts = {"imported": 4, "excluded": 1, "asked": 3, "models": 4}
    counts |= {"responses": 12, "by_rule": 10, "pending": 2}
    assert {name: value for name, value in row.items() if value} == {"dataset": "exam", **counts}
    loaded = results.load(db, "exam")
    (figure,) = flow.exhibits_of(loaded)
    assert "Ambiguous (1)" in [text["text"] for text in items(figure, "texts")]
    behind = filter(None, (drawing.picked([box]) for box in items(figure, "boxes")))
    assert [len(loaded.scores_behind(each)) for each in behind] == [12, 10, 2]


def test_tables_have_headings_and_no_empty_columns(crowded):
    loaded = results.load(crowded, "exam")
    table = exam.table(loaded)
    assert list(table.cells["Subgroup"][:2]) == ["All questions", "Topic"]
    assert len(table.cells) == len(table.rows) + len(table.heading_rows)
    assert list(models.table(loaded).cells) == ["Model", "Access"]


def test_a_caveat_about_many_models_names_the_worst_few(db):
    counts = {"a": 1, "b": 1000, "c": 3, "d": 2}
    said = results.worst_few(results.load(db, "exam"), counts)
    assert said == "1,006 in 4 models, most in b (1,000), c (3), d (2)"


def test_technical_tag_names_are_spelled_out_and_the_authors_are_kept(four, db):
    names = ["src", "q_type", "bodySystem", "eGFR stage"]
    titles = ["Source", "Question type", "Body System", "eGFR stage"]
    assert list(map(wording.tag_title, names)) == titles
    corrections.set_tags(db, "exam", {f"q{n + 1}": {"src": "ab"[n % 2]} for n in range(4)})
    manuscript_choices.name_tags(db, "exam", {("src", ""): "p_53 status"})
    table = named(subgroups.exhibits_of(results.load(db, "exam")), Table)["subgroups"]
    assert {row["by"] for row in table.rows} >= {"p_53 status"}
    assert subgroups.title("p_53 status", results.load(db, "exam")) == "p_53 status"
