"""One dataset's results, loaded once, from which every table and figure is made."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from benchkit import stats
from benchkit.analysis.figures import style
from benchkit.analysis.plan import standing
from benchkit.analysis.tallies import Tallies, tally
from benchkit.core.errors import BenchkitError
from benchkit.core.records import OUTCOMES, Run
from benchkit.core.text import counted
from benchkit.store import (
    Database,
    manuscript_choices,
    model_facts,
    outcomes,
    participants,
    runs,
    study_settings,
)
from benchkit.store.exam import corrections, exams, grouping
from benchkit.tasks import kinds, scoring
from benchkit.tasks.captions import captions
from benchkit.tasks.open import caveats
from benchkit.tasks.open.marks import MarkedReply, open_runs
from benchkit.tasks.task_kind import TaskKind

TESTS = (*stats.TESTS, "cochran-q", "as-published")
_CAVEATS = {
    "pending": "Responses await review, so accuracy is a lower bound",
    "unmarked": "Responses await their marks, and are left out until then",
    "missing": "Incomplete, with responses still to come",
    "not_asked": "Questions not counted, since the imported file has no response to them",
    "older_wording": "Responses counted, though the question was since reworded or removed",
    "captions_disputed": (
        "Responses that rest on an earlier release's verdict on an image description, which "
        "today's rules do not confirm and no person has ruled on"
    ),
    "void": "Responses left out, since their changed question was found unfair or had another key",
    "fewer_repeats": "Questions not asked equally often, each of which weighs the same",
}
_MOST_NAMED = 3  # runs in one caveat


@dataclass(frozen=True)
class View:
    """What is looked at, and how."""

    runs: tuple[str, ...] = ()  # by name; none is all
    where: tuple[str, ...] = ()  # each GROUPING=GROUP
    test: str = "mcnemar"
    baseline: str = ""
    original_key: bool = False  # as before any correction or exclusion
    with_tuning: bool = False  # with the questions on which settings were chosen
    adjust: tuple[str, ...] = ()  # the tags of the adjusted analysis; none is the plan's
    variant_runs: tuple[str, ...] = ()  # reported apart from `runs`; none is all that go with those

    @property
    def is_as_planned(self) -> bool:
        """Whether it has the questions, key and test of the primary comparisons."""
        own = View(self.runs, baseline=self.baseline, adjust=self.adjust)
        return replace(own, variant_runs=self.variant_runs) == self

    @property
    def as_published(self) -> bool:
        return self.test == "as-published"


class SettingsSearch(NamedTuple):
    questions: list[str]  # on which the settings were chosen
    run_ids: set[str]


@dataclass(frozen=True, eq=False)
class Results:
    db: Database
    dataset: str
    view: View
    runs: list[Run]
    scores: pd.DataFrame  # a row for each response
    missing: pd.DataFrame  # by run and question, the replies that are still to come
    questions: pd.DataFrame  # by id
    all_checked: list[scoring.CheckedReply]  # also those that the view leaves out
    left_out: tuple[str, ...]  # in words, with the questions that are credited to all
    tuning_note: str  # the one of those that is about a settings search, if any
    is_whole: bool  # so that the examinees' mean on the whole exam applies
    not_asked: Mapping[str, int]  # by imported run, the questions that its files lack
    void: pd.DataFrame  # the replies to changed questions that are left out, with the cause
    all_marked: list[MarkedReply]  # the open answers, also those that the view leaves out

    @property
    def names(self) -> list[str]:
        return [run.name for run in self.runs]

    @property
    def has_points(self) -> bool:
        return bool(self.questions["points"].notna().any())

    @property
    def measure(self) -> str:
        """What the main number is called."""
        return "score" if self.kind.has_criteria else "accuracy"

    @property
    def measure_title(self) -> str:
        return self.measure.capitalize()

    @cached_property
    def of_runs(self) -> "Callable[[tuple[str, ...]], Results]":
        """The same view of other runs, by their names. Each set is loaded once."""
        db, dataset, view = self.db, self.dataset, self.view
        return cache(lambda names: load(db, dataset, replace(view, runs=names)))

    @cached_property
    def open_runs(self) -> set[str]:
        """The names of the runs whose replies are marked by criteria."""
        return {run.name for run in open_runs(self.db, self.runs)}

    @cached_property
    def marked(self) -> list[MarkedReply]:
        if not self.all_marked:
            return []
        reported = set(_keys(self.scores))
        return [
            r for r in self.all_marked if (r.run.name, r.question.id, r.response.repeat) in reported
        ]

    @cached_property
    def _judge_notes(self) -> dict[str, list[str]]:
        return caveats.notes(self.db, self.marked)

    @property
    def unit(self) -> str:
        """What a run is called where runs are counted."""
        is_one_each = len({run.model for run in self.runs}) == len(self.runs)
        return "model" if is_one_each else "configuration"

    @cached_property
    def with_every_run(self) -> "Results":
        """With the runs that the view leaves out, so that no filter shrinks a family of tests."""
        others = [run.name for run in main_runs(self.db) if run.dataset == self.dataset]
        if set(others) <= set(self.names):
            return self
        return load(self.db, self.dataset, replace(self.view, runs=(*others, *self.names)))

    @cached_property
    def as_planned(self) -> "Results":
        """All the runs, on the whole exam."""
        every = self.with_every_run if self.view.is_as_planned else None
        named = {side.name for each in self.plan.planned for side in (each.a, each.b) if side.run}
        if every and named <= set(every.names):
            return every
        stored = chosen_runs(self.db, ())
        names = tuple(run.name for run in stored if not run.variant or run.name in named)
        return load(self.db, self.dataset, View(names if len(names) < len(stored) else ()))

    @cached_property
    def credited(self) -> list[str]:
        return list(self.scores["question"][self.scores["credited"]].unique())

    @cached_property
    def plan(self) -> standing.Standing:
        return standing.of(self.db)

    @cached_property
    def people(self) -> pd.DataFrame:
        """A row for each answer of a person who sat the exam."""
        answers = participants.scores(self.db, self.dataset, self.view.original_key)
        return answers[answers["question"].isin(self.questions.index)]

    @cached_property
    def right_by_group(self) -> dict[str, pd.DataFrame]:
        """Questions by people: 1 or 0, and NaN where a person gave no answer."""
        answers = self.people.assign(right=(self.people["outcome"] == "correct").astype(float))
        return {
            str(group): own.pivot(index="question", columns="person", values="right")
            for group, own in answers.groupby("group")
        }

    @cached_property
    def open_shares(self) -> pd.DataFrame:
        """Questions by runs: the share of replies that are correct, or may still turn out so."""
        tallies = self._tallies
        return (tallies.highest + tallies.missing) / (tallies.n + tallies.missing)

    @cached_property
    def sure_shares(self) -> pd.DataFrame:
        """Questions by runs: the share that is correct, counting the replies still to come."""
        return self._tallies.lowest / (self._tallies.n + self._tallies.missing)

    @cached_property
    def kind(self) -> TaskKind:
        return kinds.of_dataset(self.db, self.dataset)

    @cached_property
    def checked(self) -> list[scoring.CheckedReply]:
        """The replies that are reported, with their checks, where the kind of task has any."""
        if not self.all_checked:
            return []
        reported = set(zip(self.scores["run"], self.scores["question"], strict=True))
        return [reply for reply in self.all_checked if (reply.run, reply.question) in reported]

    @cached_property
    def display_name(self) -> Callable[[str], str]:
        """What prose calls a question, given its permanent id."""
        return exams.display_names(self.db, self.dataset).__getitem__

    @cached_property
    def display_ids(self) -> dict[str, str]:
        return exams.display_ids(self.db, self.dataset)

    @cached_property
    def facts(self) -> dict[str, model_facts.ModelFacts]:
        return model_facts.of(self.db, self.runs)

    @cached_property
    def stored_groupings(self) -> grouping.Groupings:
        """The subgroups, formed on the whole exam so that a filter moves no tertile's bounds."""
        every = grouping.of_exam(self.db, self.dataset)
        return grouping.within(every, set(self.questions.index))

    @cached_property
    def groupings(self) -> grouping.Groupings:
        """The subgroups, under the names to print."""
        return grouping.as_printed(self.db, self.dataset, self.stored_groupings)

    @cached_property
    def tag_of(self) -> dict[str, str]:
        """By a grouping's name to print, the name that the study has for it."""
        printed = grouping.titles(self.db, self.dataset, self.stored_groupings)
        return {title: by for by, title in printed.items()}

    @cached_property
    def choices(self) -> dict[str, manuscript_choices.RunChoice]:
        return manuscript_choices.run_choices(self.db, self.runs)

    @cached_property
    def markers(self) -> dict[str, style.Marker]:
        """By a run's place among all the exam's runs, so that no view or order changes it."""
        every = [run for run in runs.all_runs(self.db) if run.dataset == self.dataset]
        arms = settings_search(self.db, self.dataset).run_ids
        every.sort(key=lambda run: run.id in arms)
        return {run.name: style.nth_marker(at) for at, run in enumerate(every)}

    @cached_property
    def marks(self) -> corrections.ExamMarks:
        marks, shares = corrections.marks(self.db, self.dataset), self.questions["human_correct"]
        if marks.examinees is not None and self.is_whole:
            return marks
        return replace(marks, examinees=float(shares.mean()) if shares.notna().any() else None)

    @cached_property
    def caption_tries(self) -> dict[Any, list[captions.Caption]]:
        """The tries at an image description that each row of the scores rests on."""
        if not (tries := captions.behind_replies(self.db, self.runs)):
            return {}
        rows = self.scores[["run", "question", "repeat"]].itertuples(name=None)
        return {row[0]: tries[row[1:]] for row in rows if row[1:] in tries}

    @cached_property
    def _tallies(self) -> Tallies:
        return tally(self.scores, self.missing, self.questions.index, self.names)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Questions by runs: the share of replies that were correct, or their mean score."""
        return self._tallies.total / self._tallies.counted

    def scored(self, run: str, questions: Iterable[str] | None = None) -> stats.Scored:
        means, asked = self.means[run], self._tallies.n[run]
        if questions is not None:
            wanted = means.index.isin(questions)
            means, asked = means[wanted], asked[wanted]
        return stats.Scored(means, self.kind.has_criteria or bool((asked > 1).any()))

    def scored_each(self, questions: Iterable[str]) -> dict[str, stats.Scored]:
        wanted = self.means.index.isin(questions)
        means, repeated = self.means[wanted], (self._tallies.n[wanted] > 1).any()
        repeated |= self.kind.has_criteria
        return {run: stats.Scored(means[run], bool(repeated[run])) for run in self.names}

    @cached_property
    def counts(self) -> pd.DataFrame:
        """Each run's counts of replies and outcomes, and the bounds of its accuracy."""
        scores, tallies = self.scores, self._tallies
        asked = tallies.n
        by_outcome = scores.groupby(["run", "outcome"]).size().unstack()
        disputed = [
            row for row, tries in self.caption_tries.items() if any(c.disputed for c in tries)
        ]
        flagged = (
            pd.DataFrame(
                {
                    "cut_off": scores["flag"].isin(["cut_off", "caption_cut_off"]),
                    "filtered": is_filtered(scores),
                    "captions_failed": scores["flag"] == "caption_failed",
                    "captions_disputed": scores.index.isin(disputed),
                    "older_wording": scores["older_wording"],
                }
            )
            .groupby(scores["run"])
            .sum()
        )
        counts = pd.concat([by_outcome.reindex(columns=OUTCOMES), flagged], axis=1).reindex(
            self.names
        )
        counts = counts.assign(
            n=asked.sum(),
            questions=(asked > 0).sum(),
            repeats=asked.max(),
            fewer_repeats=((asked > 0) & (asked < asked.max())).sum(),
            missing=tallies.missing.sum(),
            not_asked=pd.Series(self.not_asked, dtype=int),
            void=self.void["run"][self.void["question"].isin(self.questions.index)].value_counts(),
        )
        return (
            counts.fillna(0)
            .astype(int)
            .assign(
                lowest=self.sure_shares.mean().clip(0),
                highest=self.open_shares.mean().clip(0),
            )
        )

    @cached_property
    def mostly_unread(self) -> set[str]:
        """The runs of which over half of the responses await review, so that none is ranked."""
        return set(self.counts.index[2 * self.counts["pending"] > self.counts["n"]])

    @cached_property
    def ranked(self) -> list[str]:
        """The runs as exhibits list them: in the authors' order and groups, or else best first.

        A run that is mostly unread comes last, in its group if it has one.
        """
        group = {name: choice.group for name, choice in self.choices.items()}
        if any(choice.position is not None for choice in self.choices.values()):
            blocks = [list(block) for _, block in groupby(self.names, group.get)]
        else:
            best_first = self.means.mean().sort_values(ascending=False, kind="stable").index
            groups = dict.fromkeys([*filter(None, map(group.get, self.names)), ""])
            blocks = [[name for name in best_first if group[name] == each] for each in groups]
        is_unread = self.mostly_unread.__contains__
        return [name for block in blocks for name in sorted(block, key=is_unread)]

    @cached_property
    def _count_rows(self) -> dict[Any, dict[Any, Any]]:
        unmarked = self.counts["pending"].where(self.counts.index.isin(self.open_runs), 0)
        counts = self.counts.assign(unmarked=unmarked, pending=self.counts["pending"] - unmarked)
        return counts.to_dict("index")

    def notes(self, names: Iterable[str]) -> list[str]:
        """What must be said wherever these runs' numbers stand."""
        rows = {name: self._count_rows[name] for name in names}
        notes = []
        for field, start in _CAVEATS.items():
            if affected := {name: row[field] for name, row in rows.items() if row[field]}:
                bounds = {name: _bounds(rows[name], field) for name in affected}
                notes.append(f"{start}: {worst_few(self, affected, bounds)}.")
        about_judges = (note for name in rows for note in self._judge_notes.get(name, ()))
        return [*notes, *dict.fromkeys(about_judges), *self.left_out]

    def scores_behind(self, row: Mapping[str, Any]) -> pd.DataFrame:
        """The scores that a table's row or a figure's mark stands for."""
        scores = self.scores
        if named := [row[name] for name in ("run", "run_a", "run_b") if row.get(name)] or row.get(
            "runs"
        ):
            scores = scores[scores["run"].isin(named)]
        if row.get("outcome") == "filtered":
            scores, row = scores[is_filtered(scores)], {**row, "outcome": None}
        elif row.get("outcome") == "nop":
            scores = scores[~is_filtered(scores)]
        for name in ("question", "outcome", "answer", "key", "confidence", "picked_at"):
            if row.get(name) is not None:
                scores = scores[scores[name] == row[name]]
        if readers := row.get("read_by"):
            is_theirs = scores["read_by"].isin([readers] if isinstance(readers, str) else readers)
            scores = scores[is_theirs & (scores["outcome"] != "pending")]
        by, group = row.get("by", ""), row.get("group", "")
        ids = (self.stored_groupings.get(by, {}) | self.groupings.get(by, {})).get(group)
        if ids is None and by in self.groupings:  # the questions of no subgroup that has a row
            large = (ids for ids in self.groupings[by].values() if len(ids) >= grouping.SMALL)
            ids = list(self.questions.index.difference([id for own in large for id in own]))
        if row.get("times_right") is not None:
            right = (scores["outcome"] == "correct").groupby(scores["question"]).sum()
            ids = list(right.index[right == row["times_right"]])
        elif ids is None and row.get("run_a") and row.get("run_b"):  # where the two differ
            gaps = self.means[row["run_a"]] - self.means[row["run_b"]]
            ids = list(gaps.index[gaps.abs() > 0])
        return scores if ids is None else scores[scores["question"].isin(ids)]


def is_filtered(scores: pd.DataFrame) -> "pd.Series[bool]":
    """Those of the replies without a choice that the service blocked."""
    return (scores["flag"] == "filtered") & (scores["outcome"] == "nop")


def count_notes(results: Results, frame: pd.DataFrame, starts: Mapping[str, str]) -> list[str]:
    """For each column of counts that is not all 0, a note that names the runs."""
    return [
        f"{start}: {worst_few(results, affected)}."
        for field, start in starts.items()
        if (affected := {run: n for run, n in zip(frame["run"], frame[field], strict=True) if n})
    ]


def worst_few(
    results: Results, counts: Mapping[str, int], details: Mapping[str, str] | None = None
) -> str:
    """The runs with their counts, highest first. Of many runs, the total and the first few."""
    worst = sorted(counts, key=lambda run: (-counts[run], run))[:_MOST_NAMED]
    between = "; " if any("," in run for run in worst) else ", "
    listed = between.join(f"{run} ({counts[run]:,}{(details or {}).get(run, '')})" for run in worst)
    if len(worst) == len(counts):
        return listed
    noun = "runs" if any(run.variant for run in results.runs) else "models"
    return f"{sum(counts.values()):,} in {len(counts)} {noun}, most in {listed}"


def _bounds(counts: Mapping[str, Any], field: str) -> str:
    if field not in ("pending", "unmarked", "missing"):
        return ""
    return f"; possible: {100 * counts['lowest']:.1f}–{counts['highest']:.1%}"


def load(
    db: Database, dataset: str, view: View = View(), ruled_out: Collection[str] | None = None
) -> Results:
    """`ruled_out` are the questions to exclude, in place of the study's own."""
    if view.test not in TESTS:
        raise BenchkitError(f"There is no test “{view.test}”. Choose from: {', '.join(TESTS)}.")
    with db.transaction():  # so that a run which is writing cannot make the parts disagree
        chosen = [run for run in chosen_runs(db, view.runs) if run.dataset == dataset]
        questions, missing = exams.measures(db, dataset), runs.missing_counts(db)
        checked = scoring.checked_replies(db, chosen, view.original_key)
        scores = scoring.with_scores(outcomes.scores(db, chosen, view.original_key), checked)
        marked = scoring.marked_replies(db, chosen, view.original_key)
        scores = scoring.with_marks(scores, marked)
        missing = missing[missing["run"].isin([run.name for run in chosen])]
        void = _void_changes(db, chosen, view)
        if len(void):
            scores = scores[~_keys(scores).isin(_keys(void))]
        questions = questions[~questions["is_removed"] | questions.index.isin(scores["question"])]
        left_out, tuning_note = [], ""
        if ruled_out is None:
            ruled_out = {} if view.original_key else corrections.excluded(db, dataset)
        if excluded := [id for id in ruled_out if id in questions.index]:
            left_out.append(f"Left out: {counted(len(excluded), 'excluded question')}.")
        tuning, search_runs = settings_search(db, dataset)
        if (
            tuning
            and not view.with_tuning
            and (later := [r.name for r in chosen if r.id not in search_runs])
        ):
            scores, missing = (
                f[~(f["run"].isin(later) & f["question"].isin(tuning))] for f in (scores, missing)
            )
            number = counted(len(tuning), "question")
            left_out.append(tuning_note := f"Left out: {number} used to choose the settings.")
            if len(later) == len(chosen):
                questions = questions.drop(tuning, errors="ignore")
        if view.where:
            wanted = grouping.matching(grouping.of_exam(db, dataset, every_tag=True), view.where)
            excluded += list({*questions.index, *scores["question"].unique()} - wanted)
            printed = grouping.printed_filters(db, dataset, view.where)
            left_out.append(f"Only the questions with {', '.join(printed)}.")
    if excluded:
        scores, missing = (frame[~frame["question"].isin(excluded)] for frame in (scores, missing))
    questions = questions.drop(excluded, errors="ignore")
    askable = questions.index[~questions["is_removed"]].difference(tuning if tuning_note else [])
    not_asked = _not_asked(chosen, scores, askable)
    asked = {id for frame in (scores, missing, void) for id in frame["question"].unique()}
    was_asked = questions.index.isin(asked)
    if view.runs and not was_asked.all():
        left_out.append(
            f"Left out: {counted(int((~was_asked).sum()), 'question')} that none of these models "
            "was asked."
        )
        questions = questions[was_asked]
    if credited := scores["question"][scores["credited"]].nunique():
        left_out.append(f"Credited to all: {counted(credited, 'question')}.")
    is_whole = not view.where and bool(was_asked.all() or not view.runs)
    parts = scores, missing, questions, checked
    return Results(
        db,
        dataset,
        view,
        chosen,
        *parts,
        tuple(left_out),
        tuning_note,
        is_whole,
        not_asked,
        void,
        marked,
    )


def _void_changes(db: Database, chosen: Sequence[Run], view: View) -> pd.DataFrame:
    if not (varied := [run for run in chosen if run.variant]) or view.original_key:
        return pd.DataFrame(columns=["run", "question", "repeat", "cause"])
    return outcomes.void_changes(db, varied)


def _keys(replies: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(replies[["run", "question", "repeat"]])


def _not_asked(chosen: list[Run], scores: pd.DataFrame, askable: pd.Index) -> dict[str, int]:
    if not (names := [run.name for run in chosen if run.origin == "imported" and not run.variant]):
        return {}
    asked = scores[scores["question"].isin(askable)].groupby("run")["question"].nunique()
    return {name: len(askable) - int(asked.get(name, 0)) for name in names}


def load_each(db: Database, view: View) -> list[Results]:
    """The results of each dataset that the view's runs answered."""
    with db.transaction():
        datasets = dict.fromkeys(run.dataset for run in chosen_runs(db, view.runs))
        return [load(db, dataset, view) for dataset in datasets]


def chosen_runs(db: Database, names: Sequence[str]) -> list[Run]:
    every = {run.name: run for run in runs.all_runs(db)}
    named = (every.get(name) or runs.named(db, name) for name in names or every)
    return manuscript_choices.in_order(db, list({run.id: run for run in named}.values()))


def main_runs(db: Database) -> list[Run]:
    """All runs but the variants and the arms of a settings search, which have their own tables."""
    arms = set().union(*(settings_search(db, each.name).run_ids for each in exams.datasets(db)))
    return [run for run in chosen_runs(db, ()) if run.id not in arms and not run.variant]


def with_variants_apart(db: Database, view: View) -> View:
    """A model on changed questions is no further model, unless the exam has no other in view."""
    chosen = chosen_runs(db, view.runs)
    plain = {run.dataset for run in chosen if not run.variant}
    if not (apart := [run.name for run in chosen if run.variant and run.dataset in plain]):
        return view
    names = tuple(run.name for run in chosen if run.name not in apart)
    return replace(view, runs=names, variant_runs=tuple(apart))


def settings_search(db: Database, dataset: str) -> SettingsSearch:
    """A dataset's settings searches, taken together."""
    searches = [
        p for p in study_settings.protocols(db).values() if p.tuning and p.dataset == dataset
    ]
    questions = sorted({id for search in searches for id in search.tuning})
    return SettingsSearch(questions, {id for search in searches for id in search.runs.values()})
