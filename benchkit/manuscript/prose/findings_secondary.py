"""A sentence or two for each further analysis. Each is empty where there is nothing to say."""

from collections.abc import Callable, Sequence

from benchkit.analysis import exhibits, wording
from benchkit.analysis.exhibits import Row
from benchkit.analysis.parts import ratings, subgroups
from benchkit.analysis.wording import number, percent
from benchkit.core.text import counted, sentences
from benchkit.manuscript.prose import phrases
from benchkit.manuscript.prose.phrases import MOST_NAMED
from benchkit.manuscript.report import Report
from benchkit.store.exam import grouping

_MOST_GROUPINGS, _MOST_PAIRS = 3, 2
_PLAIN_NAMES = {"true": "for “yes”", "false": "for “no”"}
_PLAIN_NAMES |= {"with images": "with images", "text only": "without images"}
_GIVEN = {
    "image": "the images",
    "caption": "the model's own description of the images",
    "hint": "a written description of the images",
}


def _changes(
    report: Report,
    meaning: str,
    rows: Sequence[Row],
    who: Callable[[Row], str],
    most: int = _MOST_PAIRS,
) -> str:
    """What follows "the accuracy", for a few pairs or for many."""
    if len(rows) <= most:
        return ", and that ".join(
            f"of {who(row)} was {percent(row['accuracy_a'])}% vs "
            f"{percent(row['accuracy_b'])}% ({phrases.difference(row)})"
            for row in rows
        )
    clear = len(phrases.significant(rows))
    return (
        f"differed by {percent(min(r['difference'] for r in rows))} to "
        f"{percent(max(r['difference'] for r in rows))} percentage points in "
        f"{report.count(f'comparisons: {meaning}', len(rows), 'comparison')}, of which "
        f"{report.count(f'significant: {meaning}', clear)} "
        f"{'were' if clear > 1 else 'was'} statistically significant"
    )


def images(report: Report, is_brief: bool = False) -> str:
    if not (rows := report.tested(report.reported_rows("conditions"))):
        return ""
    cited = "" if is_brief else report.cite("figure conditions", "table conditions")
    most = counted(max(row["n"] for row in rows), "question")
    return sentences(
        f"On the {most} with images, we compared each model with itself given the text "
        f"only{cited}.",
        *(
            f"With {_GIVEN[given]}, the {report.results.measure} "
            f"{_changes(report, given, own, lambda r: r['run_b'], 1 if is_brief else _MOST_PAIRS)}."
            for given, own in phrases.rows_by(rows, "condition").items()
        ),
    )


def by_subgroup(report: Report) -> str:
    if not report.ranked:
        return ""
    lead, parts = report.ranked[0]["run"], list[str]()
    cells = [row["cells"][lead] for row in report.reported_rows("subgroups") if row.get("cells")]
    by_grouping = phrases.rows_by([cell for cell in cells if not cell["small"]], "by")
    for by in sorted(
        by_grouping,
        key=[*subgroups.most_telling(report.results, report.results.groupings), *by_grouping].index,
    ):
        own = by_grouping[by]
        if len(own) > 1:
            low, *_, high = sorted(own, key=lambda row: row["accuracy"])
            whose = "it" if parts else f"the {report.results.measure} of {lead}"
            parts.append(
                f"By “{phrases.tag(by)}”, {whose} ranged from {_subgroup(low)} to "
                f"{_subgroup(high)}."
            )
    cited = report.cite("figure subgroups", "table subgroups")
    if not parts:
        return f"The subgroups were too small to compare{cited}." if cells else ""
    is_cut = any(cell["small"] for cell in cells)
    scope = (
        f", and are given here for subgroups of at least {grouping.SMALL} questions"
        if is_cut
        else ""
    )
    report.counts["fewest questions in a subgroup"] = grouping.SMALL
    start = f"Subgroup results{cited} are descriptive{scope}."
    return sentences(start, *parts[:_MOST_GROUPINGS])


def _subgroup(row: Row) -> str:
    name = _PLAIN_NAMES.get(row["group"].casefold(), f"for “{row['group']}”")
    return f"{percent(row['accuracy'])}% {name} (n = {row['questions']:,})"


def adjusted(report: Report) -> str:
    rows = [row for row in report.reported_rows("adjusted") if row["by"] and row["p"] is not None]
    clear = sorted((row for row in rows if row["p"] < 0.05), key=lambda row: row["p"])
    named = [
        f"{'higher' if row['odds_ratio'] > 1 else 'lower'} for {phrases.tag(row['by'])} "
        f"“{row['level']}” than for {_quoted(row['reference'])} (odds ratio "
        f"{wording.ratio(row).replace(' (', '; 95% CI ')}"
        for row in clear[:MOST_NAMED]
    ]
    start = f"In the adjusted analysis{report.cite('figure adjusted', 'table adjusted')}"
    tests = [r for r in report.tested(report.reported_rows("interactions")) if r["p"] is not None]
    of_runs = [
        r
        for r in report.tested(report.reported_rows("adjusted"))
        if r["run"] and r["p"] is not None
    ]
    ends = [pick(of_runs, key=lambda row: row["odds_ratio"]) for pick in (min, max) if of_runs]
    ratios = dict.fromkeys(f"{_ratio(row)} for {row['run']}" for row in ends)
    varying = sum(phrases.p_of(row) < 0.05 for row in tests)
    return sentences(
        named and f"{start}, the odds of a correct response were {wording.joined(named)}.",
        rows and not named and f"{start}, the interval of every subgroup's odds ratio included 1.",
        len(clear) > MOST_NAMED and "These are the clearest of several, with no correction.",
        ratios
        and f"Against {of_runs[0]['reference']}, the adjusted odds ratio "
        + (
            f"ranged from {' to '.join(ratios)}."
            if len(ratios) > 1
            else f"was {next(iter(ratios))}."
        ),
        tests
        and f"Of {report.count('tests of interaction', len(tests), 'test')} of whether a "
        f"difference between models varied by subgroup{report.cite('table interactions')}, "
        f"{report.count('significant interactions', varying)} {'were' if varying > 1 else 'was'} "
        "significant after Holm's correction; such tests have low power.",
    )


def _ratio(row: Row) -> str:
    return wording.ratio(row).replace("(", "(95% CI ")


def _quoted(level: str) -> str:
    return level if level == "the rest" else f"“{level}”"


def models(report: Report) -> str:
    contrasts = report.tested(report.reported_rows("contrasts"))
    cutoffs = report.tested(report.reported_rows("cutoffs"))
    clear = len(phrases.significant(cutoffs))
    return sentences(
        _size(report),
        *(
            f"In the comparison “{name.lower()}”{report.cite('table contrasts')}, the "
            f"{report.results.measure} {_changes(report, name, own, lambda row: row['run_a'])}."
            for name, own in phrases.rows_by(contrasts, "contrast").items()
        ),
        cutoffs
        and f"{report.results.measure_title} on exam years before and after the training "
        "cut-off differed significantly for "
        f"{report.count('models that differ across the cut-off', clear)} of "
        f"{report.count('models with years on both sides', len(cutoffs), report.results.unit)}"
        f"{report.cite('table cutoffs', 'figure years')}.",
        _costs(report),
    )


def _size(report: Report) -> str:
    facts = report.results.facts
    sized = [row for row in report.ranked if facts[row["run"]].billions]
    if not report.has("figure size cost time") or len(sized) < 2:
        return ""
    small, large = (pick(sized, key=lambda r: facts[r["run"]].billions or 0) for pick in (min, max))
    return (
        f"Among the models of known size, {report.results.measure} was "
        f"{percent(small['accuracy'])}% for the smallest ({small['run']}) and "
        f"{percent(large['accuracy'])}% for the largest "
        f"({large['run']}){report.cite('figure size cost time')}."
    )


def _costs(report: Report) -> str:
    rows = report.reported_rows("costs")
    times = [row["seconds_per_reply"] for row in rows if row["seconds_per_reply"]]
    costs = [row["cost"] for row in rows if row["cost"] is not None]
    parts = []
    if times and max(times) >= 0.05:
        ends = dict.fromkeys(number(pick(times), 1) for pick in (min, max))
        parts.append(f"a response took a mean of {' to '.join(ends)} seconds")
    if any(costs):
        report.counts["known cost, in US dollars"] = sum(costs)
        known = "" if len(costs) == len(rows) else "that had a known price "
        parts.append(f"the calls {known}cost US{wording.cost(sum(costs))} in all")
    return f"{phrases.capital(', and '.join(parts))}{report.cite('table costs')}." if parts else ""


def consistency(report: Report) -> str:
    rows = [row for row in report.reported_rows("consistency") if row["questions"]]
    rows = [row for row in rows if report.results.mostly_unread.isdisjoint(row["runs"])]
    has_options = report.results.kind.has_options
    same = "gave the same answer" if has_options else "was scored the same"
    shares = {
        row["set"]: (row["same_answer"] if has_options else row["right"][0] + row["right"][-1])
        / row["questions"]
        for row in rows
    }
    report.counts.update({f"share on which it {same}: {name}": s for name, s in shares.items()})
    ends = dict.fromkeys(f"{percent(pick(shares.values()))}%" for pick in (min, max) if shares)
    areas = [
        r["auroc"]
        for r in report.tested(report.reported_rows("calibration"))
        if r["auroc"] is not None
    ]
    return sentences(
        rows
        and f"When asked again, a model {same} every time on {' to '.join(ends)} of "
        f"the questions{report.cite('table consistency')}.",
        areas
        and "Stated confidence separated correct from incorrect responses with an area under the "
        f"ROC curve of {' to '.join(dict.fromkeys(number(pick(areas)) for pick in (min, max)))}"
        f"{report.cite('table calibration', 'figure calibration')}.",
    )


def letters(report: Report) -> str:
    rows = [row for row in report.tested(report.reported_rows("letters")) if row["n"] >= 20]
    gaps = [
        ((chosen - right) / row["n"], row["run"], letter, chosen / row["n"], right / row["n"])
        for row in rows
        for letter, (chosen, right) in row["by_letter"].items()
    ]
    if not gaps or max(gaps)[0] <= 0:
        return ""
    _, run, letter, chosen, right = max(gaps)
    report.counts.update({"most preferred letter, chosen": chosen, "that letter, correct": right})
    return (
        f"The strongest preference for a letter was that of {run}, which chose {letter} in "
        f"{percent(chosen)}% of its single choices, whereas that was the correct option in "
        f"{percent(right)}%{report.cite('table letters')}."
    )


def suspects(report: Report) -> str:
    if not (rows := report.reported_rows("suspects")):
        return ""
    questions = report.count("questions with a shared wrong option", len(rows), "question")
    return (
        f"On {questions}, most models chose the same wrong option"
        f"{'' if report.results.unit == 'model' else ' in most of their configurations'}"
        f"{report.cite('table suspects')}."
    )


def rated(report: Report) -> str:
    parts = [
        f"The mean rating for “{rubric}” was "
        f"{' to '.join(dict.fromkeys(number(pick(r['mean'] for r in own)) for pick in (min, max)))}"
        f"{report.cite('table ratings')}."
        for rubric, own in phrases.rows_by(report.reported_rows("ratings"), "rubric").items()
    ]
    for rubric, own in phrases.rows_by(
        exhibits.records(ratings.categories(report.results)), "rubric"
    ).items():
        if cited := report.cite(f"figure categories {rubric}", f"table categories {rubric}"):
            counts = {
                name: sum(r["count"] for r in rows)
                for name, rows in phrases.rows_by(own, "category").items()
            }
            listed = [
                f"“{name}” in {report.count(f'{rubric}: {name}', count)}"
                for name, count in sorted(counts.items(), key=lambda item: -item[1])[:3]
                if count
            ]
            total = report.count(f"{rubric}: rated", sum(counts.values()), "response")
            parts.append(
                f"Of {total} rated for “{rubric}”, the category was "
                f"{wording.joined(listed)}{cited}."
            )
    return sentences(*parts)


def checks(report: Report) -> str:
    gains, errors = (
        report.tested(report.reported_rows("improvement")),
        report.reported_rows("errors"),
    )
    commonest = max(errors, key=lambda row: row["replies"], default=None)
    return sentences(
        gains
        and f"Between prompts or models{report.cite('table improvement')}, the "
        f"{report.results.measure} "
        f"{_changes(report, 'improvement', gains, lambda row: row['run_a'])}.",
        commonest
        and f"The most common validation error of any model occurred in "
        f"{counted(commonest['replies'], 'response')} of "
        f"{commonest['run']}{report.cite('table errors')}.",
    )
