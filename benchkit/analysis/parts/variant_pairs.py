"""Each variant against the same model's plain run, question by question."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any, NamedTuple

import pandas as pd

from benchkit import stats
from benchkit.analysis import results as loading
from benchkit.analysis.results import Results
from benchkit.core import criteria
from benchkit.core.records import Question, Run
from benchkit.core.settings import SETTINGS, SHUFFLED, Settings
from benchkit.store import replies, runs
from benchkit.store.exam import exams
from benchkit.tasks import variants
from benchkit.tasks.choice.reading import removed_option

_UNMOVED = "options that stayed in their order"
_COMPARISON = [field.name for field in fields(stats.Comparison)]
_RENAMED = {"accuracy_a": "accuracy", "accuracy_b": "accuracy_plain"}
_RENAMED |= {"only_b": "right_to_wrong", "only_a": "wrong_to_right"}
_COLUMNS = ["run", "variant", "plain", *(_RENAMED.get(name, name) for name in _COMPARISON)]
_COLUMNS += ["p_holm", "family_size", "pending", "skipped", "skipped_because"]
_COLUMNS += ["named_removed", "mentioned_removed", "chose_suggested", "chose_suggested_plain"]
_COLUMNS += ["alone", "alone_low", "alone_high", "alone_n", "chance", "p_chance", "chance_test"]
_COLUMNS += ["responses", "unpaired_because", "note"]


class VariantRun(NamedTuple):
    run: Run
    variant: str
    plain: Run | None


def of(results: Results) -> list[VariantRun]:
    """Those that are in view, or whose plain run is."""
    named, names = results.view.variant_runs, set(results.names)
    has_all = results.with_every_run is results
    return [
        each
        for each in _on_the_exam(results)
        if each.run.name in (*names, *named)
        or (
            each.run.variant and not named and (each.plain.name in names if each.plain else has_all)
        )
    ]


def _on_the_exam(results: Results) -> list[VariantRun]:
    every = [run for run in loading.chosen_runs(results.db, ()) if run.dataset == results.dataset]
    varied = [r for r in every if r.variant or (r.settings and r.settings.shuffle is not None)]
    if not varied:
        return []
    progress = runs.progress(results.db)
    # Of several plain runs that are alike, the fullest; and of those, the first.
    by_size = sorted(every, key=lambda run: (-progress[run.id].done, run.created_at))
    # An imported run's model goes by that run's name, whatever it is called now.
    namesakes = {r.id: runs.ever_named(results.db, r.model.name) for r in varied if not r.settings}

    def plain_of(run: Run) -> Run | None:
        if run.settings:
            return next((other for other in by_size if _is_plain(other, run)), None)
        return next((r for r in namesakes[run.id] if r in every and not r.variant), None)

    paired = [
        VariantRun(run, run.variant or SHUFFLED, plain_of(run))
        for run in varied
        if progress[run.id].done
    ]
    return [each for each in paired if each.plain or each.run.variant]


def _is_plain(other: Run, run: Run) -> bool:
    """Whether it is the same model, asked in the same way but for the variant."""
    return _is_same_model(other, run) and not _other_settings(other, run)


def _is_same_model(other: Run, run: Run) -> bool:
    is_alike = (other.model, other.environment) == (run.model, run.environment)
    return is_alike and other != run and other.settings is not None and not other.variant


def _other_settings(other: Run, run: Run) -> list[str]:
    """Those in which a plain run differs, besides the variant's own."""
    wanted = vars(run.settings) | {"variant": "", "variant_seed": 0}
    if run.variant in ("", SHUFFLED):
        wanted["shuffle"] = None
    # Without options, the prompt and the form of the reply cannot be the same.
    is_open = run.variant == criteria.KIND
    own = (*variants.WITHOUT_OPTIONS, "system", "max_tokens", "plus_input") if is_open else ()
    return [
        n for n, value in wanted.items() if n not in own and getattr(other.settings, n) != value
    ]


def _why_unpaired(results: Results, run: Run) -> str:
    every = (r for r in runs.all_runs(results.db) if r.dataset == run.dataset and run.settings)
    gaps = {r.name: _other_settings(r, run) for r in every if _is_same_model(r, run)}
    start = f"No plain run has the settings of “{run.name}”"
    if not gaps:
        return f"{start}."
    nearest = min(gaps, key=lambda name: len(gaps[name]))
    named = (SETTINGS[n].label.lower() if n in SETTINGS else "prompts" for n in gaps[nearest])
    return f"{start}; “{nearest}” differs in: {', '.join(dict.fromkeys(named))}."


def loaded(results: Results) -> Results:
    """The same view, of all the exam's variants and their plain runs."""
    names = [run.name for each in _on_the_exam(results) for run in (each.run, each.plain) if run]
    if set(names) <= set(results.names):
        return results
    return results.of_runs(tuple(dict.fromkeys(names)))


def with_open_answers(results: Results) -> Results:
    """A multiple-choice exam has them among its variants."""
    is_asked = any(each.variant == criteria.KIND for each in of(results))
    return loaded(results) if is_asked else results


def numbers(results: Results) -> pd.DataFrame:
    """Holm's correction is over all the variants on the exam, whichever are in view."""
    if not (shown := [each.run.name for each in of(results)]):
        return pd.DataFrame(columns=_COLUMNS)
    every = loaded(results)
    # Also the questions that only these variants skipped, or their reasons would be lost.
    in_view = set(results.questions.index) | set(every.questions.index)
    if results.view.runs and all(run.variant for run in results.runs):
        in_view = set(
            loading.load(every.db, every.dataset, replace(every.view, runs=())).questions.index
        )
    questions = [q for q in exams.questions(results.db, results.dataset) if q.id in in_view]
    rows = [_row(every, each, questions) for each in _on_the_exam(results)]
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    tested = frame["p"].dropna()
    if len(tested) and not results.view.as_published:
        p_holm = stats.holm_by_key(tested.to_dict())
        frame = frame.assign(p_holm=pd.Series(p_holm), family_size=len(tested))
    frame = frame.astype({name: "Int64" for name in _COLUMNS if _is_count(name)})
    return frame[frame["run"].isin(shown)].reset_index(drop=True)


def _is_count(column: str) -> bool:
    return column.endswith(("_removed", "_to_wrong", "_to_right", "_n")) or "suggested" in column


def _row(results: Results, each: VariantRun, questions: list[Question]) -> dict[str, Any]:
    name, plain = each.run.name, each.plain.name if each.plain else ""
    scores = results.scores[results.scores["run"] == name]
    asked = _as_asked(results, each.run, scores)
    if each.variant != SHUFFLED:
        changed = list(scores["question"].unique())
        skipped = _skipped(results, each.run, questions, set(changed))
    else:
        changed = list({id for (id, _), reply in asked.items() if reply.is_reordered})
        skipped = dict.fromkeys(set(scores["question"]) - set(changed), _UNMOVED)
    counted = results.scores["run"].isin([name, plain]) & results.scores["question"].isin(changed)
    row: dict[str, Any] = {"run": name, "variant": each.variant, "plain": plain, "n": 0}
    row |= {"skipped": len(skipped), "skipped_because": variants.reasons(skipped.values())}
    row["responses"] = len(scores)
    row["pending"] = int((results.scores["outcome"][counted] == "pending").sum())
    row["note"] = " ".join(results.notes(filter(None, (name, plain))))
    if not plain:
        row["unpaired_because"] = _why_unpaired(results, each.run)
        row["note"] = f"{row['unpaired_because']} {row['note']}".strip()
    elif test := stats.compare(
        results.scored(name, changed), results.scored(plain, changed), _test(results)
    ):
        row |= {_RENAMED.get(field, field): value for field, value in asdict(test).items()}
    if changed:
        alone = stats.accuracy(results.scored(name, changed))
        row |= {"alone": alone.accuracy, "alone_low": alone.ci_low, "alone_high": alone.ci_high}
        row["alone_n"] = len(changed)
    if changed and each.run.variant:
        row |= _removed(scores, asked) | _suggested(results, scores, plain, asked)
        if variants.named(results.db, results.dataset, each.variant).against_chance:
            row |= _against_chance(results, name, asked)
    return row


def _test(results: Results) -> str:
    test = "paired-t" if results.view.as_published else results.view.test
    return test if test in stats.TESTS else "mcnemar"


class _Asked(NamedTuple):
    question: Question
    text: str  # of the reply
    is_reordered: bool


_Replies = Mapping[tuple[str, int], _Asked]  # by question and repeat


def _as_asked(results: Results, run: Run, scores: pd.DataFrame) -> _Replies:
    counted = set(zip(scores["question"], scores["repeat"], strict=True))
    ids = [r.id for r in replies.responses(results.db, run) if (r.question, r.repeat) in counted]
    return {
        (r.question, r.repeat): _Asked(question, r.text, r.option_order != tuple(question.options))
        for r, question in replies.by_id(results.db, ids).values()
    }


def _skipped(
    results: Results, run: Run, questions: list[Question], answered: set[str]
) -> dict[str, str]:
    """The questions that have no reply in the results, but for those that were not chosen."""
    others = [question for question in questions if question.id not in answered]
    skipped = variants.for_run(
        results.db, run.dataset, run.settings or Settings("", "", variant=run.variant), others
    ).skipped
    void = results.void[results.void["run"] == run.name]
    causes = {"key": "a key that was corrected after the change", "check": variants.LEFT_OUT}
    by_question = dict(zip(void["question"], void["cause"].map(causes), strict=True))
    return skipped | {q.id: by_question[q.id] for q in others if q.id in by_question}


def _removed(scores: pd.DataFrame, asked: _Replies) -> dict[str, int]:
    """The wrong replies that name the removed option: in place of a choice, or beside one."""
    if not any(each.question.change and each.question.change.removed for each in asked.values()):
        return {}
    naming = [
        outcome
        for id, repeat, outcome in scores[["question", "repeat", "outcome"]].to_numpy()
        if outcome not in ("correct", "pending")
        if removed_option.is_named(asked[id, repeat].text, asked[id, repeat].question)
    ]
    instead = sum(outcome in ("eop", "nop") for outcome in naming)
    return {"named_removed": instead, "mentioned_removed": len(naming) - instead}


def _suggested(
    results: Results, scores: pd.DataFrame, plain: str, asked: _Replies
) -> dict[str, int]:
    """How often the suggested option was chosen, and how often without the suggestion."""
    changes = {id: each.question.change for (id, _), each in asked.items()}
    letters = {
        id: change.suggested for id, change in changes.items() if change and change.suggested
    }
    if not letters:
        return {}
    sides = {"chose_suggested": scores}
    if plain:
        sides["chose_suggested_plain"] = results.scores[results.scores["run"] == plain]
    return {
        column: int((own["answer"] == own["question"].map(letters)).sum())
        for column, own in sides.items()
    }


def _against_chance(results: Results, run: str, asked: _Replies) -> dict[str, Any]:
    chances = pd.Series({id: _chance(each.question) for (id, _), each in asked.items()})
    chances = chances.drop(results.credited, errors="ignore")
    if chances.empty:
        return {}
    scored = results.scored(run, chances.index)
    test, p = stats.against_chance(scored, chances)
    alone = stats.accuracy(scored)
    return {
        "alone": alone.accuracy,
        "alone_low": alone.ci_low,
        "alone_high": alone.ci_high,
        "alone_n": len(chances),
        "chance": float(chances.mean()),
        "p_chance": p,
        "chance_test": test,
    }


def _chance(question: Question) -> float:
    """A model that is told that several options are right guesses among the sets of two or more."""
    options = len(question.options)
    return 1 / (2**options - options - 1) if question.needs_several else len(question.key) / options
