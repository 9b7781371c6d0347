"""The Methods on accuracy, its intervals, and the comparison of models."""

from benchkit import stats
from benchkit.analysis import wording
from benchkit.analysis.parts import exam
from benchkit.core.text import sentences
from benchkit.manuscript.document import sources
from benchkit.manuscript.report import Report

_MCNEMAR = f"the exact McNemar test{sources('mcnemar')}"
_WILCOXON = f"the Wilcoxon signed-rank test{sources('wilcoxon')}"
_TESTS = {
    "mcnemar": _MCNEMAR,
    "paired-t": "the paired t-test",
    "wilcoxon": _WILCOXON,
    "chi-square": "Pearson's chi-square test, which ignores the pairing",
    "bootstrap": "a bootstrap over questions",
    "cochran-q": f"Cochran's Q{sources('cochran')}, and in pairs {_MCNEMAR}",
    "as-published": f"{_WILCOXON} for prompts and otherwise the paired t-test, as in an earlier "
    f"study{sources('board-exam')}",
}
_INTERVALS = {
    "mcnemar": f"Newcombe's intervals for paired data{sources('newcombe-paired')}",
    "cochran-q": f"Newcombe's intervals for paired data{sources('newcombe-paired')}",
    "chi-square": f"Newcombe's intervals{sources('newcombe-unpaired')}",
    "paired-t": "t intervals",
    "wilcoxon": f"bootstrap intervals{sources('bootstrap')}",
    "bootstrap": f"bootstrap intervals{sources('bootstrap')}",
    "as-published": "bootstrap or t intervals",
}


def paragraph(report: Report) -> str:
    """Names only the methods that were used."""
    results, view = report.results, report.results.view
    is_repeated = results.counts["repeats"][results.counts["n"] > 0] > 1
    some, every = bool(is_repeated.any()), bool(is_repeated.any() and is_repeated.all())
    if results.kind.has_criteria:
        return _of_scores(report)
    is_compared = len(results.runs) > 1 or any(row["n"] for row in report.rows("variants"))
    wilson = f", with Wilson's 95% confidence interval (CI){sources('wilson')}"
    return sentences(
        f"Accuracy was the proportion of all responses that were correct{'' if every else wilson}"
        + ("; subgroups had normal-approximation intervals." if view.as_published else "."),
        some
        and "Where a question was asked more than once, the question was the unit: accuracy was "
        "the mean over questions, and its "
        f"{'95% confidence interval (CI)' if every else 'interval'} came from 10,000 bootstrap "
        f"resamples of them{sources('bootstrap')}.",
        is_compared and _pairs(view.test, some, every),
        is_compared and _testing(report),
    )


def _of_scores(report: Report) -> str:
    is_compared = bool((report.results.means.count(axis=1) > 1).any())
    return sentences(
        "A model's score was the mean over questions, cut to 0 and 100%, and its 95% confidence "
        f"interval (CI) came from 10,000 bootstrap resamples of them{sources('bootstrap')}.",
        report.results.counts["repeats"].max() > 1
        and "Where a question was asked more than once, we took the mean of its responses.",
        is_compared and _pairs(report.results.view.test, True, True),
        is_compared and _testing(report),
    )


def _pairs(test: str, some_repeat: bool, all_repeat: bool) -> str:
    start = "Two models were compared on the questions that both had answered, by"
    resampled = "a sign-flip test and a bootstrap over questions"
    if all_repeat and test == "mcnemar":
        return f"{start} {resampled}."
    return sentences(
        f"{start} {_TESTS[test]}, with {_INTERVALS[test]}.",
        some_repeat and test == "mcnemar" and f"With repeated questions, we used {resampled}.",
    )


def _testing(report: Report) -> str:
    view, n = report.results.view, len(report.results.questions)
    smallest = report.counts["smallest detectable difference"] = (
        stats.detectable(n, exam.USUAL_DISCORDANCE) or 0
    )
    return sentences(
        "Tests were two-sided at the 5% level"
        + (
            ", and p-values were not adjusted."
            if view.as_published
            else f". Adjusted p-values have Holm's correction{sources('holm')} within each family "
            f"of comparisons: {_families(report)}. Intervals were not adjusted."
        ),
        not view.as_published
        and len(report.results.with_every_run.runs) > len(report.results.runs)
        and "The families include the models that we left out.",
        smallest
        and not report.results.kind.has_criteria
        and any(row["prespecified"] for row in report.rows("primary"))
        and f"Before any correction, {n:,} questions give 80% power to detect a difference of "
        f"{wording.percent(smallest)} percentage points between two models, "
        f"{exam.assumption(smallest)}{sources('connor')}.",
    )


def _families(report: Report) -> str:
    tables = {
        "compare": "each model against the reference"
        if report.results.view.baseline
        else "all pairs of models",
        "conditions": "the image conditions against text only",
        "variants": "the variants against the plain questions",
        "against groups": "all models against a group of participants",
        "examinees": "all models against the examinees",
        "contrasts": "the contrasts of one kind",
        "cutoffs": "the comparisons across training cut-offs",
        "interactions": "the tests of interaction for one characteristic",
    }
    named = [words for name, words in tables.items() if report.reported_rows(name)]
    return "; ".join(named) or "those that answer one question"
