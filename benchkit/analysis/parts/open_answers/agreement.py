"""The judge's agreement with the physicians, beside their agreement with each other."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from benchkit.analysis import exhibits, wording
from benchkit.analysis.exhibits import Columns, Exhibit, Row
from benchkit.analysis.results import Results
from benchkit.core.criteria import MARKS, Mark
from benchkit.core.text import counted
from benchkit.stats import judges
from benchkit.stats.judges import MarkPair
from benchkit.tasks.open import caveats, marks
from benchkit.tasks.open.marks import Item, MarkedReply

EACH, MAJORITY, AMONG = "each reviewer", "the reviewers' majority", "each other"
THREE_MARKS, TWO_MARKS = "all three", "met or not"
_NUMBERS: dict[str, Callable[[Mark], int]] = {
    THREE_MARKS: MARKS.index,
    TWO_MARKS: lambda mark: int(mark != "met"),
}
_COLUMNS = ["judge", "against", "marks", "method", "n", "replies", "questions", "reviewers"]
_COLUMNS += ["failed", *judges.MarkAgreement._fields]

_BLIND = ", the reviewers blind to the model, the judge and each other"

_Marked = tuple[MarkedReply, Item]


def numbers(results: Results) -> pd.DataFrame:
    return of_replies(results.marked)


def of_replies(replies: Sequence[MarkedReply]) -> pd.DataFrame:
    """Only blind marks count. The row of the physicians with each other has no judge."""
    # A criterion that a question has twice was marked once.
    distinct = {(r.response.id, item.criterion.id): (r, item) for r in replies for item in r.items}
    marked = [(reply, item) for reply, item in distinct.values() if item.blind]
    rows = []
    for name, number in _NUMBERS.items():
        for judge in dict.fromkeys(judge for _, item in marked for judge in item.by_judges):
            rows += [row | {"marks": name} for row in _of_judge(marked, judge, number)]
        if shared := [(reply, item) for reply, item in marked if len(item.blind) > 1]:
            pairs = [
                pair
                for reply, item in shared
                for pair in judges.pairs_among(_cluster(reply), [*map(number, item.blind.values())])
            ]
            labels = {"judge": "", "against": AMONG, "marks": name, "method": "Fleiss'"}
            rows.append(labels | _row(shared, pairs))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"failed": "Int64"})


def _cluster(reply: MarkedReply) -> str:
    return f"{reply.run.dataset} {reply.question.id}"


def _of_judge(
    marked: Sequence[_Marked], judge: str, number: Callable[[Mark], int]
) -> Iterable[dict[str, Any]]:
    asked = [(r, item, item.by_judges[judge].mark) for r, item in marked if judge in item.by_judges]
    labels = {"judge": judge, "method": "Cohen's", "failed": sum(not mark for *_, mark in asked)}
    has_several = any(len(item.blind) > 1 for _, item, _ in asked)
    for against in (EACH, MAJORITY) if has_several else (EACH,):
        used, pairs = [], []
        for reply, item, mark in asked:
            votes = list(item.blind.values())
            others = votes if against == EACH else list(filter(None, [marks.majority(votes)]))
            if mark and others:
                used.append((reply, item))
                own = _cluster(reply), number(mark)
                pairs += [MarkPair(*own, number(other), 1 / len(others)) for other in others]
        if pairs or against == EACH:
            yield labels | {"against": against} | _row(used, pairs)


def _row(marked: Sequence[_Marked], pairs: Sequence[MarkPair]) -> dict[str, Any]:
    return (judges.mark_agreement(pairs)._asdict() if pairs else {}) | {
        "n": len(marked),
        "replies": len({reply.response.id for reply, _ in marked}),
        "questions": len({_cluster(reply) for reply, _ in marked}),
        "reviewers": sorted({name for _, item in marked for name in item.blind}),
    }


def with_interval(row: Row, field: str, low: str, high: str) -> str:
    return "–" if row[field] is None else wording.interval(row, field, low, high)


def kappa(row: Row) -> str:
    return with_interval(row, "kappa", "kappa_low", "kappa_high")


def macro_f1(row: Row) -> str:
    return with_interval(row, "macro_f1", "f1_low", "f1_high")


def exhibits_of(results: Results) -> list[Exhibit]:
    return exhibits_of_replies(results.marked)


def exhibits_of_replies(replies: Sequence[MarkedReply]) -> list[Exhibit]:
    if (frame := of_replies(replies)).empty:
        return []
    columns: Columns = {
        "Agreement of": lambda r: f"{r['judge'] or 'The reviewers'} with {r['against']}",
        "n": "n",
        "Agreement, %": lambda row: wording.percent(row["agreement"]),
        "Kappa (95% CI)": kappa,
        "Macro-F1 (95% CI)": macro_f1,
    }
    failures = frame[(frame["failed"] > 0) & (frame["against"] == EACH)].drop_duplicates("judge")
    is_from_file = any(m.file for r in replies for item in r.items for m in item.by_people)
    notes = [
        f"n is the number of criteria that both sides marked{'' if is_from_file else _BLIND}. "
        "Kappa is Cohen's for a judge, and Fleiss' among the reviewers. "
        "Macro-F1 is the mean F1 over the marks that were given. Intervals: bootstrap over "
        "questions; there is none where every resample gives the same.",
        *(
            f"Not counted: {counted(failed, 'criterion', 'criteria')} to which {judge} gave no "
            "usable mark."
            for judge, failed in failures[["judge", "failed"]].to_numpy()
        ),
    ]
    if frame["judge"][frame["judge"] != ""].nunique() > 1:
        used = wording.joined(list(caveats.relied_on(replies))) or "none of these judges"
        notes.append(f"The scores use the marks of {used}.")
    headings = {
        THREE_MARKS: "Met, not met or contradicted",
        TWO_MARKS: "Met or not, as in the score",
    }
    has_judge = (frame["judge"] != "").any()
    sides = "between the judge and the reviewers" if has_judge else "among the reviewers"
    caption = f"Agreement on the criteria {sides}"
    shown = exhibits.table("judge", caption, frame, columns, notes)
    return [exhibits.with_headings(shown, lambda row: headings[row["marks"]])]
