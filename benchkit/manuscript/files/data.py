"""The workbooks of prompts, questions and labels: in full, and with nothing of the exam's text."""

from collections.abc import Mapping, Sequence

import pandas as pd

from benchkit.analysis import exhibits, tables, writers
from benchkit.analysis.parts import variant_pairs
from benchkit.analysis.parts.open_answers import scores
from benchkit.analysis.results import Results
from benchkit.core.settings import SHUFFLED
from benchkit.manuscript.prose.supplement import request
from benchkit.store.review import labels
from benchkit.store.variants import changed_questions
from benchkit.tasks import prompts, variants

Sheets = dict[str, pd.DataFrame]

_EXAM_TEXT = ["context", "stem", "options", "checks", "hint", "images"]


def load(datasets: Sequence[Results]) -> Sheets:
    sheets = [_sheets(results) for results in datasets]
    full = {name: exhibits.concat([values[name] for values in sheets]) for name in sheets[0]}
    if len(people := exhibits.concat([tables.people_answers(each) for each in datasets])):
        full["participants"] = people
    if len(changed := exhibits.concat([_changed_questions(each) for each in datasets])):
        full["changed questions"] = changed
    marked = [variant_pairs.with_open_answers(each) for each in datasets]
    marks = exhibits.concat(
        [tables.with_display_ids(each, scores.each_mark(each)) for each in marked]
    )
    if len(marks):
        full["marks"] = marks
    return full


def _changed_questions(results: Results) -> pd.DataFrame:
    """As the models got them, with what any check said."""
    db, dataset, rows = results.db, results.dataset, []
    for name in dict.fromkeys(
        each.variant for each in variant_pairs.of(results) if each.variant != SHUFFLED
    ):
        said = variants.checks_of(db, dataset, name)
        unfair = {each.change_id for each in said if not each.is_fair}
        checked = {each.change_id for each in said if each.person}
        ids = changed_questions.answered(db, dataset, name)
        stored = changed_questions.by_id(db, [*ids, *unfair])
        rows += [
            {"dataset": dataset, "variant": name, "question": each.question}
            | {"context": each.context, "stem": each.stem, "options": each.options}
            | {"own_key": each.own_key, "checked": id in checked, "left_out": id in unfair}
            for id in dict.fromkeys([*ids, *sorted(unfair)])
            for each in [stored[id]]
        ]
    return tables.with_display_ids(results, pd.DataFrame(rows))


def image_hashes(sheets: Sheets) -> list[str]:
    """In the exam's order, in which they also lie together in the study's file."""
    return list(dict.fromkeys(sha for own in sheets["questions"]["images"] for sha in own))


def files(sheets: Sheets, image_names: Mapping[str, str]) -> dict[str, bytes]:
    questions = sheets["questions"].copy()
    questions["images"] = [[image_names[sha] for sha in own] for own in questions["images"]]
    shareable = {"prompts": sheets["prompts"], "questions": questions.drop(columns=_EXAM_TEXT)}
    return {
        "supplement-without-exam-text.xlsx": writers.to_xlsx(shareable),
        "confidential/supplement.xlsx": writers.to_xlsx(sheets | {"questions": questions}),
    }


def _sheets(results: Results) -> Sheets:
    db = results.db
    questions = tables.questions(db, results.dataset, with_removed=True)
    included = results.questions.index.map(results.display_ids)
    questions = questions[questions["id"].isin(included)].rename(columns={"id": "question"})
    # Only an exam that has these gets their columns.
    scoring_columns = [name for name in ("either", "points") if results.questions[name].any()]
    questions = questions[
        [
            "question",
            "context",
            "stem",
            "options",
            "key",
            "checks",
            "hint",
            "images",
            "human_correct",
            *scoring_columns,
        ]
    ]
    questions.insert(0, "dataset", results.dataset)
    questions["share_correct"] = questions["question"].map(
        results.means.mean(axis=1).rename(results.display_ids)
    )
    wordings = [
        (
            run.name,
            s.prompt,
            s.system,
            request(s, results.kind),
            prompts.CAPTION_INSTRUCTION if s.condition == "caption" else "",
        )
        for run in results.runs
        if (s := run.settings)
    ]
    return {
        "prompts": pd.DataFrame(
            wordings, columns=["run", "prompt", "system", "request", "request_for_a_description"]
        ),
        "questions": questions,
        "labels": tables.with_display_ids(
            results, labels.history(db, [run.id for run in results.runs])
        ),
    }
