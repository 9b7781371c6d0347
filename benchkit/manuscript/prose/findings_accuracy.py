"""The main results: the primary comparisons, the models' accuracy, and how they differ."""

from collections.abc import Sequence

from benchkit.analysis import wording
from benchkit.analysis.exhibits import Row
from benchkit.analysis.parts import points
from benchkit.analysis.parts.humans import estimates
from benchkit.analysis.wording import percent
from benchkit.core.text import counted, sentences
from benchkit.manuscript.document import unfinished
from benchkit.manuscript.prose import phrases
from benchkit.manuscript.prose.phrases import MOST_NAMED
from benchkit.manuscript.report import Report


def provisional(report: Report) -> str:
    counts = report.results.counts
    waiting, missing = (int(counts[field].sum()) for field in ("pending", "missing"))
    awaiting = report.count(
        "responses that await review", waiting, "response awaits", "responses await"
    )
    to_come = report.count("responses still to come", missing, "response is", "responses are")
    is_open = report.results.kind.has_criteria
    meanwhile = "the scores leave those out" if is_open else "accuracies are lower bounds"
    return sentences(
        waiting
        and unfinished(
            f"Not final: {awaiting} review. Until then, {meanwhile}, and ranks and tests may "
            "change.",
            "Review",
        ),
        missing and unfinished(f"Not final: {to_come} still to come.", "Run"),
    )


def primary(report: Report, is_brief: bool = False) -> str:
    rows = report.rows("primary")
    cited = "" if is_brief else report.cite("table primary")
    parts = [
        text
        for at, row in enumerate(rows)
        for text in (_primary(report, row, "" if at else cited, is_brief), _caveat(row, is_brief))
    ]
    return sentences(*dict.fromkeys(parts))


def _caveat(row: Row, is_brief: bool) -> str:
    """An abstract has room only for the graver one."""
    caveat = estimates.caveat(row)
    return "" if is_brief and caveat == estimates.FEW else caveat


def _primary(report: Report, row: Row, cited: str, is_brief: bool) -> str:
    a, b = (
        name if run or name != "examinees" else "the examinees"
        for name, run in ((row["a"], row["run_a"]), (row["b"], row["run_b"]))
    )
    if not row["n"] or not report.tested([row]):
        why = "most responses await review" if row["n"] else "they share no question"
        return f"The primary comparison of {a} with {b} cannot be made, since {why}{cited}."
    is_first = row is report.rows("primary")[0]
    timing = "pre-specified" if row["prespecified"] else "post hoc"
    which = ("a" if is_first else "another") if report.rows("primary")[1:] else "the"
    relation = f"the difference between {a} and {b} was not statistically significant"
    if phrases.significant([row]):
        verb = "was" if row["run_a"] else "were"
        relation = f"{a} {verb} {'more' if row['difference'] > 0 else 'less'} accurate than {b}"
        if report.results.kind.has_criteria:
            relation = f"{a} scored {'higher' if row['difference'] > 0 else 'lower'} than {b}"
    elif row["p"] is None:
        relation = f"{a} and {b} could not be tested against each other"
    return sentences(
        f"In {which} {timing} primary comparison{cited}, {relation} "
        f"({percent(row['accuracy_a'])}% vs {percent(row['accuracy_b'])}% on "
        f"{counted(row['n'], 'question')}; {phrases.difference(row)}).",
        _non_inferiority(row, a, b),
    )


def _non_inferiority(row: Row, a: str, b: str) -> str:
    if row["non_inferior"] is None:
        return ""
    margin = f"margin, {100 * row['margin']:g} percentage points"
    margin += "" if row["margin_prespecified"] or not row["prespecified"] else ", set post hoc"
    verdict = "shown" if row["non_inferior"] else "not shown"
    return f"Non-inferiority of {a} to {b} ({margin}) was {verdict}."


def ranking(report: Report, is_brief: bool = False) -> str:
    """The best model, how far it leads, and where the others lie."""
    cited = "" if is_brief else report.cite("table accuracy", "figure accuracy", "table scores")
    if not report.ranked:
        return "" if is_brief else f"No model can be ranked yet{cited}."
    best, *others = report.ranked
    if not others:
        return f"{phrases.answered(best)}{cited}."
    tied = [row["run"] for row in others if row["accuracy"] == best["accuracy"]]
    lead = "" if tied else _lead(report, best["run"], others[0]["run"])
    with_whom = f", tied with {wording.joined(tied[:MOST_NAMED])}" if tied else ""
    if len(others) < MOST_NAMED:
        listed = [f"{wording.in_prose(row)} for {row['run']}" for row in others]
        rest = f"{'The score' if 'score' in best else 'Accuracy'} was {wording.joined(listed)}."
    else:
        ranked = report.count("ranked models", len(report.ranked), f"ranked {report.results.unit}")
        rest = (
            f"Across the {ranked}, {'the score' if 'score' in best else 'accuracy'} ranged from "
            f"{percent(others[-1]['accuracy'])}% ({others[-1]['run']}) to "
            f"{percent(best['accuracy'])}%."
        )
    return sentences(
        f"{best['run']} had the highest observed {report.results.measure}{with_whom}{cited}.",
        f"{phrases.answered({**best, 'run': best['run'] if tied else 'It'})}{lead}.",
        rest,
        (report.results.means.count(axis=1) < 2).all()
        and "No two of them answered the same question, so these figures cannot be compared.",
    )


def _pairs_with(report: Report, run: str) -> list[Row]:
    """The exploratory comparisons, each turned so that this run is B."""
    rows = report.tested(row for row in report.reported_rows("compare") if "run_a" in row)
    turned = (wording.reversed_pair(row) if row["run_a"] == run else row for row in rows)
    ranked = {row["run"] for row in report.ranked}
    return [row for row in turned if row["run_b"] == run and row["run_a"] in ranked]


def _lead(report: Report, best: str, second: str) -> str:
    if not (row := next((r for r in _pairs_with(report, second) if r["run_a"] == best), None)):
        return ""
    shared = (
        f" on the {counted(row['n'], 'question')} that both answered" if row["left_out"] else ""
    )
    return (
        f", {phrases.points(row['difference'])} {second}{shared} "
        f"({phrases.bounds(row, row['difference'] < 0)}; {phrases.p_text(row)}; exploratory)"
    )


def not_ranked(report: Report, is_brief: bool = False) -> str:
    rows = [row for row in report.rows("accuracy") if row.get("n")]
    unread = [row for row in rows if row["run"] in report.results.mostly_unread]
    partial = [row for row in rows if row not in unread and row not in report.ranked]
    named = [row["run"] for row in unread]
    if len(named) > MOST_NAMED:
        named = [report.count("models that are mostly unread", len(unread), report.results.unit)]
    return sentences(
        unread
        and f"We did not rank {wording.joined(named)}, most of whose responses await review.",
        partial
        and not is_brief
        and "The ranking leaves out "
        f"{report.count('models with few questions', len(partial), report.results.unit)} that "
        "answered only a small part of the questions.",
    )


def differences(report: Report) -> str:
    rows, cited = (
        report.reported_rows("compare"),
        report.cite("table compare", "figure differences"),
    )
    if rows and "statistic" in rows[0]:
        return (
            f"Over all models, Cochran's Q was {rows[0]['statistic']:.2f} "
            f"({wording.p_value(rows[0]['p'])}){cited}."
        )
    if not report.reference or not (own := _pairs_with(report, base := report.reference.run)):
        return ""
    how = (
        ", chosen as the reference after the results were known"
        if report.reference.is_post_hoc
        else ""
    )
    start = f"In exploratory comparisons with {base}{how}{cited}"
    if len(own) == 1:
        (row,) = own
        is_clear = bool(phrases.significant(own))
        return sentences(
            f"In an exploratory comparison{cited}, the difference between {base} and "
            f"{row['run_a']} was {'' if is_clear else 'not '}statistically significant"
            + (
                "."
                if len(report.ranked) == 2 and row["difference"]
                else f" ({phrases.difference(wording.reversed_pair(row))})."
            ),
            not is_clear
            and "That does not show that they are "
            + ("equally good." if report.results.kind.has_criteria else "equally accurate."),
        )
    worse, better = (phrases.significant(own, sign) for sign in (-1, 1))
    unclear = [row for row in own if row not in (*worse, *better)]
    is_open = report.results.kind.has_criteria
    lower, higher = (
        ("lower in score", "higher in score") if is_open else ("less accurate", "more accurate")
    )
    parts = [
        f"{_who(report, rows, meaning)} significantly {words}"
        for rows, meaning, words in ((worse, "below", lower), (better, "above", higher))
        if rows
    ]
    return sentences(
        f"{start}, {wording.joined(parts) or f'no {report.results.unit} differed significantly'}"
        + (" after Holm's correction." if own[0]["p_holm"] is not None else "."),
        unclear and _unclear(report, unclear, bool(parts)),
    )


def _who(report: Report, rows: Sequence[Row], side: str) -> str:
    names = [row["run_a"] for row in rows]
    if len(names) > MOST_NAMED:
        return (
            f"{report.count(f'models {side} the reference', len(names), report.results.unit)} were"
        )
    return f"{wording.joined(names)} {'were' if names[1:] else 'was'}"


def _unclear(report: Report, rows: Sequence[Row], are_others: bool) -> str:
    """Not significant is not the same: how large a gap the intervals leave open."""
    who = wording.joined([row["run_a"] for row in rows])
    if len(rows) > MOST_NAMED:
        who = f"The other {report.count('models without a clear difference', len(rows))}"
    apart = sum(row["ci_low"] > 0 or row["ci_high"] < 0 for row in rows)
    widest = max(max(-row["ci_low"], row["ci_high"]) for row in rows)
    return sentences(
        are_others and f"{who} did not differ significantly.",
        f"This does not show equal {'scores' if report.results.kind.has_criteria else 'accuracy'}: "
        f"the unadjusted {'intervals allow' if rows[1:] else 'interval allows'} gaps of up to "
        f"{percent(widest)} percentage points"
        + (
            f", and {report.count('of these, intervals without 0', apart)} of them excluded zero."
            if apart and rows[1:]
            else "."
        ),
    )


def chance_and_non_answers(report: Report) -> str:
    results = report.results
    if not results.kind.has_options or not report.ranked:
        return ""
    asked, best = results.questions, report.ranked[0]
    is_simple = ((asked["keys"] == 1) & ~asked["either"]).all()
    chance = report.counts["accuracy by guessing"] = float((1 / asked["options"]).mean())
    invalid = sum(best[outcome] for outcome in ("2op", "eop", "nop", "error"))
    return sentences(
        is_simple and f"Guessing would give {percent(chance)}%.",
        invalid
        and f"Of the responses of {best['run']}, "
        f"{report.count('responses of the best model without a valid answer', invalid)} gave no "
        "valid answer, which counted as incorrect.",
    )


def marks(report: Report) -> str:
    """Points, and the pass marks."""
    rows, pass_mark = report.ranked, report.results.marks.pass_mark
    with_points = rows[:MOST_NAMED] if report.results.has_points else []
    earned = [f"{points.in_words(row)} for {row['run']}" for row in with_points]
    parts: dict[str, list[Row]] = {}
    for row in report.tested(report.reported_rows("pass marks")):
        parts.setdefault(row["part"], []).append(row)
    return sentences(
        rows
        and report.results.has_points
        and f"The {'highest ' if rows[MOST_NAMED:] else ''}exam scores, in points, were "
        f"{wording.joined(earned)}.",
        rows and pass_mark is not None and _reached(report, rows, pass_mark),
        *(
            f"For {part}, "
            f"{report.count(f'models that passed {part}', sum(r['passed'] is True for r in own))} "
            f"of {report.count(f'models held against {part}', len(own), report.results.unit)} "
            f"reached the pass mark{report.cite('table pass marks')}."
            for part, own in parts.items()
        ),
    )


def _reached(report: Report, rows: Sequence[Row], mark: float) -> str:
    sure = sum(row["lowest"] >= mark - 1e-12 for row in rows)
    undecided = sum(row["lowest"] < mark - 1e-12 <= row["highest"] for row in rows)
    still_open = report.count("models that may yet pass", undecided)
    rest = f"; for {still_open}, responses that are missing or await review will decide"
    return (
        f"Of {report.count('ranked models', len(rows), report.results.unit)}, "
        f"{report.count('models that reached the pass mark', sure)} reached the pass mark"
        f"{rest if undecided else ''}."
    )


def original_answers(report: Report) -> str:
    rows = {row["run"]: row for row in report.reported_rows("original key") if row.get("n")}
    if not report.ranked or not (row := rows.get(report.ranked[0]["run"])):
        return ""
    is_open = report.results.kind.has_criteria
    what = "criteria or exclusions" if is_open else "answers, exclusions or credits"
    return (
        f"Without the revised {what}, the {report.results.measure} of "
        f"{row['run']} was {wording.in_prose(row)}{report.cite('table original key')}."
    )
