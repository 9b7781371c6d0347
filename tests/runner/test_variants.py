"""Variants from the run to the manuscript; and again, after a correction or a check."""

import json
import re
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import binomtest

from benchkit import BenchkitError, Study, protocols, runner, stats
from benchkit.core.records import Label
from benchkit.datasets import own_variants, pasted_replies, removal
from benchkit.protocols.design import ProtocolDesign
from benchkit.review import cards, intake, packet, queues, variant_checks
from benchkit.runner.background import BackgroundTask
from benchkit.store import open_database, replies, runs
from benchkit.store.exam import corrections
from benchkit.tasks import prompts
from benchkit.tasks.kinds import KINDS
from tests.helpers import (
    HEADER,
    OPTIONS,
    cli,
    cli_json,
    exam_rows,
    label,
    manuscript,
    shared,
    write_csv,
)
from tests.scripted import refusal, text_of

NONE = "none-of-the-others"
pytestmark = pytest.mark.filterwarnings("ignore:.*(fits|another letter|taken as|Batch API)")


def number_of(body):
    return int(re.search(r"(?:Question|Frage) (\d+)", text_of(body))[1])


def knows(body):
    """The letter at which the exam has the key."""
    return "ABCD"[(number_of(body) - 1) % 4]


def remembers(body):
    """The right option's words; but on question 1, its letter."""
    return "A" if number_of(body) == 1 else f"The answer is {OPTIONS[(number_of(body) - 1) % 4]}."


def row_of(study, variant=NONE, **view):
    return study.table("variants", **view).set_index("variant").loc[variant]


def german(tmp_path, keys="DCBA", first="Frage 1?"):
    """Its options are in reverse order."""
    options = ["Operation", "Antibiotika", "Biopsie", "Koloskopie"]
    rows = [[f"q{n}", f"Frage {n}?", *options, key] for n, key in enumerate(keys, start=1)]
    rows[0][1] = first
    return write_csv(tmp_path / "de.csv", [HEADER, *rows[::-1]])


def test_a_model_that_remembers_drops(study, db, server, run, tmp_path):
    rows = [*exam_rows(8), ["q9", "Question 9: which is NOT so?", *OPTIONS, "A"]]
    study.import_questions(write_csv(tmp_path / "e.csv", [HEADER, *rows]), name="exam")
    before, server.answer = study.questions("exam"), remembers
    run()
    with pytest.warns(UserWarning, match="fits 8 of 9 questions. It skips 1 with a negative stem"):
        assert run(variant=NONE) == "m, none-of-the-others"
    assert len(server.bodies) == 17 and sum("Biopsy" in text_of(b) for b in server.bodies) == 15
    row = row_of(study)
    assert (row["n"], row["difference"], row["p"]) == (8, -7 / 8, pytest.approx(2 / 2**7))
    assert row["ci_low"] < -7 / 8 < row["ci_high"] < 0
    assert (row["right_to_wrong"], row["wrong_to_right"], row["named_removed"]) == (7, 0, 7)
    assert (row["skipped"], row["skipped_because"]) == (1, "1 with a negative stem")
    assert study.questions("exam") == before
    assert list(study.table("accuracy")["n"]) == [9, 8] and study.table("compare").empty
    run(variant=NONE)
    assert len(server.bodies) == 17
    text = manuscript(db)
    assert (
        "We evaluated 1 language model (" in text
        and "It skipped 1 question with a negative" in text
    )
    assert "went from 100.0% to 12.5% on 8 questions" in text and "No physician checked" in text


def test_each_variant_is_a_run_and_is_paired_with_its_own_model(study, db, path, server):
    server.answer = lambda body: "A"
    names = ["plain", "typos", "options-only", "shuffled"]
    flags = [word for name in names for word in ("--variant", name)]
    models = ["--model", "openai/m", "--model", "openai/n", "--base-url", server.url]
    cli("--db", path, "run", "exam", *models, *flags)
    rows = cli_json("--db", path, "table", "variants")
    assert [(r["plain"], r["variant"]) for r in rows] == [(m, v) for m in "mn" for v in names[1:]]
    assert sum("Question" in text_of(body) for body in server.bodies) == 2 * 2 * 4
    assert (rows[1]["chance"], rows[1]["p_chance"], rows[0]["chance"]) == (0.25, 1, None)
    of_one = cli_json("--db", path, "table", "variants", "--runs", "n")
    assert (
        "2 language models (" in manuscript(db)
        and cli_json("--db", path, "table", "compare")[1:] == []
    )
    assert [(r["run"], r["family_size"]) for r in of_one[:2]] == [
        ("n, typos", 6),
        ("n, options-only", 6),
    ]


def test_a_caption_names_the_model_by_its_plain_run(db, run):
    for options in ({}, {"shuffle": 1}, {"variant": "typos"}):
        run(**options)
    assert " of m on 2 variants of the questions" in manuscript(db)


def test_a_variant_is_not_paired_with_other_settings(study, db, run):
    run(temperature=0)
    run(variant="typos", temperature=1)
    row = row_of(study, "typos")
    assert (
        row["n"] == 0
        and pd.isna(row["difference"])
        and "“m” differs in: temperatures" in row["note"]
    )
    assert "No variant can yet be compared" in manuscript(db)


@pytest.mark.parametrize("right", [0, 5, 11, 20])
def test_against_chance_is_the_binomial_test(right):
    scored = stats.Scored(pd.Series([1.0] * right + [0.0] * (20 - right)), False)
    _, p = stats.against_chance(scored, pd.Series([0.25] * 20))
    assert p == pytest.approx(binomtest(right, 20, 0.25).pvalue)


def test_a_version_is_scored_and_corrected_by_its_own_key(study, db, server, run, tmp_path):
    study.save_variant("exam", "German", version=german(tmp_path, "DCBB"))
    server.answer = lambda body: "DCBA"[number_of(body) - 1]
    run()
    run(variant="german")
    assert (row_of(study, "German")["accuracy"], row_of(study, "German")["n"]) == (0.75, 4)
    said = study.save_variant("exam", "german", version=german(tmp_path, first="Frage 1, neu?"))
    assert "to 1 question are scored by a new key" in said and "no longer has" in said
    assert (
        row_of(study, "German")["accuracy"] == 1 and "reworded" in row_of(study, "German")["note"]
    )
    stored = replies.responses(db, runs.named(db, "m, German"))
    asked = {q.stem for _, q in replies.by_id(db, [r.id for r in stored]).values()}
    assert "Frage 1?" in asked and len(server.bodies) == 8
    corrections.correct_key(db, "exam", "q2", "C", "A misprint")
    assert row_of(study, "German")["n"] == 3
    study.save_variant("exam", "German", version=german(tmp_path, "DBBA", "Frage 1, neu?"))
    assert (row_of(study, "German")["n"], row_of(study, "German")["accuracy"]) == (4, 0.75)


def test_a_version_is_matched_by_order_only_if_the_user_says_so(study, tmp_path):
    rows = [[f"Frage {n}?", "Ja", "Nein", "A"] for n in range(4)]
    file = write_csv(tmp_path / "v.csv", [["question", "A", "B", "key"], *rows])
    with pytest.raises(BenchkitError, match="--by-order"):
        study.save_variant("exam", "v", version=file)
    with pytest.warns(UserWarning, match="another number of options"):
        assert "fits 4 of 4" in study.save_variant("exam", "v", version=file, by_order=True)


def test_a_variant_that_was_asked_stays_as_it_is(study, db, run):
    study.save_variant("exam", "mine", sentence="Take care.")
    study.save_variant("exam", "mine", sentence="I say {wrong option}.")
    name = run(variant="mine")
    study.save_variant("exam", "mine", sentence="I say {wrong option}.")
    with pytest.raises(BenchkitError, match="has been asked"):
        study.save_variant("exam", "Mine", sentence="Take care.")
    with pytest.raises(BenchkitError, match="has been asked"):
        own_variants.remove(db, "exam", "mine")
    removal.delete(db, removal.of_run(db, name))
    own_variants.remove(db, "exam", "mine")
    with pytest.raises(BenchkitError, match="no variant “mine”"):
        run(variant="mine")


def test_a_change_that_was_made_for_another_key_no_longer_counts(study, db, server, run):
    study.save_variant("exam", "mine", sentence="I say {wrong option}")
    server.answer = lambda body: (re.findall("I say (.*)", text_of(body)) or [knows(body)])[0]
    run()
    run(variant="mine")
    run(variant=NONE)
    assert tuple(row_of(study, "mine")[["chose_suggested", "chose_suggested_plain"]]) == (4, 0)
    suggested = study.table("responses", runs=["m, mine"])["picked"][0][0]
    corrections.correct_key(db, "exam", "q1", suggested, "A misprint")
    assert list(study.table("variants")["n"]) == [3, 3]
    with pytest.warns(UserWarning, match="only a new run asks them again"):
        run(variant=NONE)
    assert "key that was corrected" in row_of(study)["skipped_because"]
    corrections.correct_key(db, "exam", "q1", "A", "It was right")
    assert list(study.table("variants")["n"]) == [4, 4]


def test_a_reviewer_sees_the_question_as_the_model_did(study, db, server, run, tmp_path):
    study.save_variant("exam", "German", version=german(tmp_path))
    server.answer = lambda body: "Hm."
    run(limit=1)
    run(limit=1, variant="German", shuffle=4)
    queue = queues.Queue()
    plain, other = sorted(
        cards.cards(db, queue, queues.ids(db, queue)), key=lambda c: c["question"]
    )[::-1]
    listed = "\n".join(f"{letter}. {text}" for letter, text in other["options"].items())
    assert (plain["question"], other["question"]) == ("Question 1?", "Frage 1?")
    assert listed in text_of(server.bodies[-1]) and "key" not in other
    right = next(letter for letter, text in other["options"].items() if text == "Koloskopie")
    label(db, other["id"], "R", "picked", right)
    assert list(study.table("responses")["outcome"]) == ["pending", "correct"]


def test_a_check_leaves_a_question_out_until_it_is_undone(study, db, server, run):
    server.answer = knows
    run()
    run(variant=NONE, limit=3)
    queue = queues.Queue("variants", "R", dataset="exam", variant=NONE)
    (page,) = packet.make(db, queue)
    data = json.loads(page.decode().split('id="data">')[1].split("</script>")[0])
    ids = {card["question"]: card["id"] for card in data["cards"]}
    assert "Option A: Colonoscopy → None of the other answers" in {
        c["reply"] for c in data["cards"]
    }
    sent = [
        Label(ids[f"Question {n}?"], "R", None, ratings={variant_checks.RUBRIC.name: value})
        for n, value in ((1, 2), (2, 1), (4, 2))
    ]
    assert "3 checks of changed questions; 2 to" in intake.summary(db, intake.save(db, sent))
    assert intake.save(db, sent).known == 3 and queues.ids(db, queue) == [ids["Question 3?"]]
    run(variant=NONE)
    assert len(server.bodies) == 7 and tuple(row_of(study)[["n", "skipped"]]) == (2, 2)
    assert "and left out 2; 1 of the 2 changed questions that we report had" in manuscript(db)
    assert study.table("accuracy")["n"][0] == 4
    variant_checks.decide(db, "exam", NONE, ["q1"], True, "Another")
    assert row_of(study)["n"] == 2
    intake.save(db, [Label(each.response_id, "R", None, undoes=each.id) for each in sent])
    run(variant=NONE)
    assert len(server.bodies) == 8 and row_of(study)["n"] == 4
    assert "1 check of its variants" in removal.of_dataset(db, "exam").warning
    corrections.correct_key(db, "exam", "q3", "A", "A misprint")
    late = Label(ids["Question 3?"], "R", None, ratings={variant_checks.RUBRIC.name: 2})
    assert "was corrected since: 1" in intake.summary(db, intake.save(db, [late]))
    assert "Left out: 0" in variant_checks.standing(db, "exam", NONE)


def test_a_run_resumes_without_a_question_that_no_longer_fits(study, db, server, run):
    server.answer = lambda body: "A" if number_of(body) < 3 else refusal("No key.", 401)
    with pytest.raises(BenchkitError):
        run(variant=NONE, concurrency=1)
    corrections.correct_key(db, "exam", "q4", "A or D", "Both")
    server.answer, server.bodies = knows, []
    (stored,) = runs.all_runs(db)
    runner.wait(runner.start(db, [runner.plan_resume(db, stored)]))
    (body,) = server.bodies
    assert "C. None of the other answers" in text_of(body) and not runs.missing(db, stored)


def test_variants_go_through_the_batch_api_and_many_to_a_prompt(study, batch_server):
    settings = {"base_url": batch_server.url, "variant": NONE, "price": (1, 1), "batch_api": True}
    batch_server.answer = remembers
    study.run("exam", "openai/m", **settings)
    batch_server.answer = lambda body: "1. A\n2. Biopsy\n3. C\n4. A"
    study.run("exam", "openai/m", batch=4, **settings)
    assert len(batch_server.made) == 2
    outcomes = ["correct", "eop", "eop", "eop", "correct", "eop", "correct", "incorrect"]
    assert list(study.table("responses")["outcome"]) == outcomes


def test_a_pasted_variant_keeps_the_prompt_that_was_copied(study, db):
    plain = prompts.settings(KINDS["choice"].prompts, "direct", "")
    for settings, text in ((plain, "A"), (replace(plain, variant=NONE), "Colonoscopy")):
        run = pasted_replies.begin(db, "exam", "Chat", settings, "web", {})
        pasted_replies.paste(db, run, pasted_replies.as_asked(db, run, {"q1": 1})["q1"], text)
    assert tuple(row_of(study)[["n", "difference", "named_removed"]]) == (1, -1, 1)
    corrections.correct_key(db, "exam", "q2", "A or B", "Both")
    assert [q.id for q in pasted_replies.questions_of(db, run)] == ["q1", "q3", "q4"]
    assert len(runs.missing(db, run)) == 2
    assert pasted_replies.as_asked(db, run, {"q2": 1})["q2"].options["B"].startswith("None")


def test_a_design_file_asks_the_same_variants_elsewhere(study, db, path, server, run, tmp_path):
    study.save_variant("exam", "German", version=german(tmp_path))
    study.save_variant("exam", "words", words=write_csv(tmp_path / "w.csv", [["biopsy", "sample"]]))
    study.save_variant("exam", "mine", sentence="I say {wrong option}.")
    for name in ("plain", "German", "words", "mine", "typos", NONE):
        run(variant=name, variant_seed=7)
    variant_checks.decide(db, "exam", NONE, ["q2"], False, "R")
    sent = {text_of(body) for body in server.bodies} - {text_of(b) for b in server.bodies[-4:]}
    cli("--db", path, "design", "--out", design := tmp_path / "design.toml")
    assert not re.search("Frage|Koloskopie|Question", design.read_text(encoding="utf-8"))
    with Study(other := tmp_path / "other.duckdb") as second:
        second.import_questions(tmp_path / "exam.csv", name="exam")
        server.bodies.clear()
        cli("--db", other, "reproduce", design)
        assert len(server.bodies) == 23 and sent < {text_of(body) for body in server.bodies}
        fields = ["variant", "n", "difference"]
        assert second.table("variants")[fields].equals(study.table("variants")[fields])
        assert "No physician checked" in manuscript(open_database(other))
    german(tmp_path, "AAAA")
    with Study(third := tmp_path / "third.duckdb") as study_three:
        study_three.import_questions(tmp_path / "exam.csv", name="exam")
    assert "is not that of design.toml" in cli("--db", third, "reproduce", design, ok=False).stderr


def test_the_protocol_reuses_a_plain_run_outside_its_cap(study, db, path, server, run, tmp_path):
    run(name="earlier", prompt="direct", temperature=0.5, max_tokens=5, price=(1e5, 1e5))
    study.run("exam", "openai/n", base_url=server.url, limit=1, max_tokens=5, price=(1, 1))
    run(variant="typos", prompt="direct", temperature=0.5, max_tokens=5, price=(1e5, 1e5))
    run(name="free", limit=1, max_tokens=5, price=(1, 1))
    server.bodies.clear()
    models = [f"openai/{name}@{server.url}" for name in "mn"]
    design = ProtocolDesign(
        protocol="robustness", dataset="exam", models=models, variants=[NONE, "typos"], max_cost=1
    )
    plans, _ = protocols.estimate(protocols.run_of(db, design))
    assert "“earlier” is reused" in plans[0].notes[0]
    for _ in range(2):
        protocols.run_protocol(protocols.run_of(db, design), BackgroundTask())
        assert len(server.bodies) == 3 * 4 + 3
    assert sum(body.get("temperature") == 0.5 for body in server.bodies) == 4
    assert list(study.table("variants")["plain"]) == ["earlier", "earlier", "n", "n"]
    assert protocols.all_exhibits(protocols.started(db)["Robustness"])[0].name == "variants"
    cli("--db", path, "design", "--out", file := tmp_path / "design.toml")
    assert len(tomllib.loads(file.read_text(encoding="utf-8"))["runs"]) == 7


def test_the_export_has_the_variants_and_keeps_their_text_confidential(
    study, db, run, tmp_path, no_figures
):
    study.save_variant("exam", "German", version=german(tmp_path))
    run()
    run(variant="German")
    study.export(out := tmp_path / "out")
    assert pd.read_csv(out / "numbers/variants.csv")["n"].item() == 4
    assert len(pd.read_csv(out / "responses-without-exam-text.csv")) == 8
    sheet = pd.read_excel(out / "confidential/supplement.xlsx", "changed questions")
    assert set(sheet["stem"]) == {f"Frage {n}?" for n in "1234"}
    assert 'variant = "German"' in (out / "design.toml").read_text(encoding="utf-8")
    assert "Frage" not in manuscript(db)


def test_medqas_translation_is_matched_within_its_rows_and_reproduced(study, path, run, tmp_path):
    file = Path(shutil.copy(shared("medqa/gastroenterology.jsonl"), tmp_path))
    cli("--db", path, "import", file, "--name", "medqa")
    with pytest.raises(BenchkitError, match="reads as the exam itself"):
        study.save_variant("medqa", "Persian", version=file)
    columns = {"question_persian": "stem", "options_persian": "options"}
    assert "fits 87 of 87" in study.save_variant("medqa", "Persian", version=file, columns=columns)
    run("medqa", variant="Persian", limit=1)
    cli("--db", path, "design", "--out", design := tmp_path / "design.toml")
    cli("--db", other := tmp_path / "other.duckdb", "import", file, "--name", "medqa")
    assert "1 call" in cli("--db", other, "reproduce", design, "--dry-run").stdout
