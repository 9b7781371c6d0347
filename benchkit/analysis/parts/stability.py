"""Whether answers hold under another prompt, temperature or environment; and flaws in replies."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from itertools import combinations

import pandas as pd

from benchkit import stats
from benchkit.analysis.results import Results
from benchkit.core import key_text
from benchkit.store import outcomes
from benchkit.store.exam import exams
from benchkit.tasks.tidy import after_thinking

SEVERAL, NONE = "several", "none or invented"
FLAGS = ("emoji", "cut_off", "code", "other_script")
_EMOJI = re.compile("[\U0001f000-\U0001faff\u2600-\u263f\u2643-\u27bf\u2b50]")  # but not ♀ and ♂
_CODE = re.compile(
    r"```(?!json)\w|^\s*(?:def \w+\(|import \w+$|from \w+ import |print\(|#include|function \w*\()",
    re.M,
)


def _answers(results: Results, run: str) -> pd.DataFrame:
    """A run's answers to the questions that are fully read. "Several" and "none" count too."""
    scores = results.scores[results.scores["run"] == run].sort_values(["question", "repeat"])
    unread = scores["question"][
        scores["answer"].isin(["unsure", "wrong"]) | (scores["outcome"] == "pending")
    ]
    scores = scores[~scores["question"].isin(unread)]
    kinds = [
        NONE
        if a in ("none", "outside", "unusable")
        else SEVERAL
        if "+" in a and "+" not in key
        else a
        for a, key in zip(scores["answer"], scores["key"], strict=True)
    ]
    return scores.assign(answer=kinds)


def matching(results: Results, pairs: Iterable[tuple[str, str]] | None = None) -> pd.DataFrame:
    """How far the answers of two runs match, reply by reply, on the first repeat."""
    rows, first = [], {}
    texts = outcomes.responses(results.db, results.runs)[["run", "question", "repeat", "text"]]
    for run in results.names:
        first[run] = _answers(results, run).query("repeat == 1").merge(texts).set_index("question")
    # A letter means the same only among the same options.
    alike = [(a.name, b.name) for a, b in combinations(results.runs, 2) if a.variant == b.variant]
    for a, b in alike if pairs is None else pairs:
        both = first[a].merge(first[b], on="question", suffixes=("", "_b"))
        if both.empty:
            continue
        sides = [
            stats.Scored((both[name] == "correct").astype(float), False)
            for name in ("outcome", "outcome_b")
        ]
        answers = (list(both["answer"]), list(both["answer_b"]))
        compared = stats.compare(sides[0], sides[1])
        row = {"run_a": a, "run_b": b} | asdict(stats.cohen(*answers))
        row |= {
            "same_text": float((both["text"] == both["text_b"]).mean()),
            "p_mcnemar": compared and compared.p,
        }
        asked = int((results.means[a].notna() | results.means[b].notna()).sum())
        row["p_stuart_maxwell"] = stats.stuart_maxwell(*answers).p
        rows.append(row | {"left_out": asked - len(both)})
    columns = [
        "run_a",
        "run_b",
        "n",
        "agreement",
        "agreement_low",
        "agreement_high",
        "kappa",
        "ci_low",
        "ci_high",
    ]
    return pd.DataFrame(
        rows, columns=[*columns, "same_text", "p_mcnemar", "p_stuart_maxwell", "left_out"]
    )


def votes(results: Results) -> pd.DataFrame:
    """The majority on each question of each run with repeats. A tie has none, and is wrong."""
    rows = []
    for run in results.counts.index[results.counts["repeats"] > 1]:
        for question, scores in _answers(results, run).groupby("question"):
            (top, most), *rest = Counter(scores["answer"]).most_common()
            is_tie = bool(rest) and rest[0][1] == most
            rows.append(
                (
                    run,
                    question,
                    None if is_tie else top,
                    most / len(scores),
                    is_tie,
                    bool(scores["credited"].any())
                    or (not is_tie and key_text.accepts(scores["key"].iloc[0], top)),
                )
            )
    return pd.DataFrame(rows, columns=["run", "question", "majority", "share", "tie", "correct"])


def majorities(results: Results) -> pd.DataFrame:
    from scipy.stats import mannwhitneyu

    rows = []
    for run, run_votes in votes(results).groupby("run", sort=False):
        right = run_votes["share"][run_votes["correct"]]
        wrong = run_votes["share"][~run_votes["correct"]]
        p = (
            float(mannwhitneyu(right, wrong).pvalue)
            if len(right) and len(wrong) and run_votes["share"].nunique() > 1
            else None
        )
        estimate = len(right) / len(run_votes), *stats.wilson(len(right), len(run_votes))
        area = stats.calibration(run_votes["share"], run_votes["correct"])[1]
        left_out = int(results.means[run].count()) - len(run_votes)
        rows.append(
            (
                run,
                len(run_votes),
                *estimate,
                int(run_votes["tie"].sum()),
                int((run_votes["majority"] == NONE).sum()),
                right.mean(),
                wrong.mean(),
                area,
                p,
                left_out,
            )
        )
    columns = [
        "run",
        "n",
        "accuracy",
        "ci_low",
        "ci_high",
        "ties",
        "none",
        "share_if_right",
        "share_if_wrong",
        "auroc",
        "p",
        "left_out",
    ]
    return pd.DataFrame(rows, columns=columns)


def flags(results: Results) -> pd.DataFrame:
    scripts = {
        q.id: _scripts(" ".join([q.context, q.stem, *q.options.values()]))
        for q in (exams.questions(results.db, results.dataset) if results.runs else ())
    }
    replies = outcomes.responses(results.db, results.runs).merge(
        results.scores[["run", "question", "repeat"]]
    )
    rows = [
        (
            run,
            1,
            bool(_EMOJI.search(text)),
            flag == "cut_off",
            bool(_CODE.search(text)),
            bool(_scripts(after_thinking(text)) - scripts.get(id, set())),
        )
        for run, id, text, flag in replies[["run", "question", "text", "flag"]].to_numpy()
    ]
    return (
        pd.DataFrame(rows, columns=["run", "n", *FLAGS])
        .groupby("run", sort=False, as_index=False)
        .sum()
    )


def _scripts(text: str) -> set[str]:
    """The text's scripts, besides Latin and Greek, which all of medicine uses."""
    letters = (
        char
        for char in set(text)
        if not char.isascii() and unicodedata.category(char) in ("Lo", "Ll", "Lu")
    )
    scripts = {unicodedata.name(char, "?").split()[0] for char in letters}
    return scripts - {
        "LATIN",
        "GREEK",
        "MICRO",
        "MASCULINE",
        "FEMININE",
        "MATHEMATICAL",
        "OHM",
        "ANGSTROM",
        "SCRIPT",
    }
