"""The Methods and the Results on open answers: their score, their judge, and its test."""

from collections.abc import Callable, Sequence

from benchkit.analysis import exhibits, wording
from benchkit.analysis.exhibits import Row
from benchkit.analysis.parts import variant_pairs
from benchkit.analysis.parts.open_answers import agreement, scores
from benchkit.analysis.results import Results
from benchkit.analysis.wording import percent
from benchkit.core import criteria
from benchkit.core.text import counted, sentences
from benchkit.manuscript.document import blank, sources
from benchkit.manuscript.prose import blanks
from benchkit.manuscript.prose.phrases import MOST_NAMED
from benchkit.manuscript.report import Report
from benchkit.store.review import marks as stored
from benchkit.tasks.open import caveats
from benchkit.tasks.open.marks import FILES_VERDICTS


def about_the_criteria(report: Report) -> str:
    questions = {reply.question.id: reply.question for reply in report.results.marked}.values()
    listed = [criteria.listed(question.checks) for question in questions]
    every = [criterion for own in listed for criterion in own]
    parts = [
        f"{report.count(f'criteria with {words}', number)} had {words}"
        for words, number in (
            ("negative points", sum(each.points < 0 for each in every)),
            ("no points", sum(each.points == 0 for each in every)),
        )
        if number
    ]
    bare, talks = sum(not own for own in listed), sum(bool(q.conversation) for q in questions)
    what = "criteria" if every else "reference answers"
    return sentences(
        every
        and "Those that were answered had "
        f"{report.count('criteria', len(every), 'criterion', 'criteria')}"
        + (f", of which {wording.joined(parts)}." if parts else "."),
        bare
        and f"For {report.count('questions with only a reference', bare, 'question')}, the one "
        "criterion was to give the reference answer.",
        talks
        and f"In {report.count('conversations', talks)}, the model got the earlier turns of a "
        "conversation.",
        f"The {what}, which no tested model saw, were "
        f"{blank(f'who wrote the {what} of “{report.results.dataset}”, and how')}.",
    )


def methods(report: Report) -> list[str]:
    """Empty where there are no open answers."""
    if not (results := variant_pairs.with_open_answers(report.results)).marked:
        return []
    return [_marking(report, results), _people(report, results), _test(report, results)]


def _marking(report: Report, results: Results) -> str:
    replies = results.marked
    items = [item for reply in replies if reply.text for item in reply.items]
    judges = [judge for judge in caveats.relied_on(replies) if judge != FILES_VERDICTS]
    by_people = sum(bool(item.peoples_mark) for item in items)
    decided = {
        "by the judge": sum(
            bool(i.mark) and not i.by_people and i.judge != FILES_VERDICTS for i in items
        ),
        "by an imported verdict": sum(
            bool(i.mark) and not i.by_people and i.judge == FILES_VERDICTS for i in items
        ),
        "by people": by_people,
    }
    parts = [f"{report.count(f'marks {by}', n)} {by}" for by, n in decided.items() if n]
    grader = f"who or what gave the imported verdicts on the open answers of “{results.dataset}”"
    failed = sum(item.judge in item.by_judges and not item.judges_mark for item in items)
    return sentences(
        "Each criterion of an open answer was marked as met, not met or contradicted.",
        results.kind.has_criteria
        and "A response scored the points that it met over the positive points possible; an empty "
        "or blocked one met none.",
        judges
        and f"A judge model ({wording.joined(judges)}, asked for temperature 0) marked one "
        "criterion at a time. It saw the question's text, the response with the model's name "
        "masked, and the criterion without its points. It had to quote words of the response for "
        "“met” and “contradicted”, and the supplement gives its instruction.",
        failed
        and "Where it gave no such mark "
        f"({report.count('marks that the judge failed on', failed, 'criterion', 'criteria')}), the "
        "criterion was left to a person.",
        decided["by an imported verdict"] and f"Imported verdicts were given by {blank(grader)}.",
        f"Of {report.count('criteria to mark', len(items), 'criterion', 'criteria')} in "
        f"{report.count('open answers', len(replies), 'response')}, the mark that counts was given "
        f"for {wording.joined(parts) or 'none'}.",
    )


def _people(report: Report, results: Results) -> str:
    given = [mark for reply in results.marked for item in reply.items for mark in item.by_people]
    if not given:
        return ""
    people = {mark.person for mark in given}
    report.counts["reviewers"] = max(len(people), report.counts.get("reviewers", 0))
    in_app = [mark for mark in given if not mark.file]
    later = {
        f"{report.count(f'marks in {mode}', n, 'criterion', 'criteria')} {words}"
        for mode, words in (
            ("adjudication", "in adjudication, with the reviewers' marks in view"),
            ("unblinded", "afterwards, with the model's name in view"),
        )
        if (n := len({(m.response_id, m.criterion) for m in given if m.mode == mode}))
    }
    return sentences(
        f"Criteria were marked by {counted(len(people), 'reviewer')} ({blank(blanks.REVIEWERS)}).",
        any(mark.is_blind for mark in in_app)
        and "They marked on cards that hid the model's name, the judge's marks and each other's.",
        len(in_app) < len(given)
        and f"{'Some' if in_app else 'These'} marks came in a file: "
        f"{blank('how the imported marks were made, and whether blind')}.",
        later and f"They marked {wording.joined(sorted(later))}.",
        any(reply.judge for reply in results.marked) and "Their marks outranked the judge's.",
        len(people) > 1 and "Among reviewers, the majority decided.",
    )


def _test(report: Report, results: Results) -> str:
    rows = report.rows("judge")
    untested = [
        j for j in caveats.relied_on(results.marked) if not caveats.tested_on(results.marked, j)
    ]
    corrected = [r for r in exhibits.records(scores.numbers(results)) if r["corrected"] is not None]
    sample = stored.sample(results.db)
    is_judged, is_shared = (
        any(bool(r["judge"]) == own and r["n"] for r in rows) for own in (True, False)
    )
    measures = [
        *([f"Cohen's kappa{sources('cohen')} between the judge and the reviewers"] * is_judged),
        *([f"Fleiss' kappa{sources('fleiss')} among the reviewers"] * is_shared),
    ]
    in_force = {reply.judge for reply in results.marked}
    others = list(dict.fromkeys(r["judge"] for r in rows if r["judge"] not in ("", *in_force)))
    return sentences(
        others and f"We also tried {wording.joined(others)} as a judge, which gave no score here.",
        untested and f"We did not test {wording.joined(untested)} against physicians' marks.",
        measures
        and f"From the reviewers' own marks we computed {wording.joined(measures)}, and "
        "macro-averaged F1, with intervals from 2,000 bootstrap resamples of the questions.",
        corrected
        and sample
        and f"To correct for the judge's error, people marked a random sample of up to "
        f"{report.count('sampled responses of each model', sample.size, 'response')} of each model "
        f"(seed {sample.seed}). We subtracted the judge's mean error in that sample from its mean "
        "score over all questions (a difference estimator). The t interval adds the variance of "
        "that error, taken with one more error in each direction, to that from the choice of "
        "questions. Comparisons between models are not corrected.",
    )


def findings(report: Report) -> list[str]:
    rows = report.tested(row for row in report.rows("accuracy") if row["n"])
    return [_beside(report, rows), _by_criteria(report)]


def _span(rows: Sequence[Row], field: str, in_words: Callable[[float], str]) -> str:
    values = [row[field] for row in rows if row[field] is not None]
    return " to ".join(dict.fromkeys(in_words(pick(values)) for pick in (min, max) if values))


def _beside(report: Report, rows: Sequence[Row]) -> str:
    contradicting = _span(rows, "contradicting", lambda share: f"{percent(share)}%")
    harmful = _span(rows, "harmful", lambda share: f"{percent(share)}%")
    length = _span(rows, "words", lambda words: f"{words:,.0f}")
    return sentences(
        corrected(report),
        contradicting and f"Of a model's responses, {contradicting} contradicted a criterion.",
        harmful and f"A criterion with negative points was met by {harmful}.",
        length and f"The median response had {length} words.",
    )


def corrected(report: Report) -> str:
    rows = report.tested(row for row in report.rows("accuracy") if row.get("corrected") is not None)
    listed = [
        f"{percent(r['corrected'])}% (95% CI {percent(r['corrected_low'])}–"
        f"{percent(r['corrected_high'])}) for {r['run']}"
        for r in rows[:MOST_NAMED]
    ]
    which = "the highest-ranked models' scores were" if rows[MOST_NAMED:] else "the score was"
    return f"Corrected for the judge's error, {which} {wording.joined(listed)}." if rows else ""


def _by_criteria(report: Report) -> str:
    if not report.ranked:
        return ""
    lead = report.ranked[0]["run"]
    rows = [r for r in report.reported_rows("criteria") if r["run"] == lead and r["questions"]]
    if len(rows) < 2:
        return ""
    low, *_, high = sorted(rows, key=lambda row: row["score"])
    ends = [
        f"{percent(r['score'])}% for “{r['tag']}” (n = {r['questions']:,})" for r in (low, high)
    ]
    return (
        f"By the criteria's tags{report.cite('table criteria')}, the score of {lead} ranged from "
        f"{' to '.join(ends)}."
    )


def judge(report: Report, is_brief: bool = False) -> str:
    """How the judge did; or that nobody knows, which is said wherever its table is placed."""
    marked = variant_pairs.with_open_answers(report.results).marked
    relied_on = caveats.relied_on(marked)
    rows = [r for r in report.rows("judge") if r["marks"] == agreement.THREE_MARKS]
    rows = [r for r in rows if r["against"] != agreement.MAJORITY and r["n"]]
    rows = [r for r in rows if not is_brief or r["judge"] in ("", *relied_on)]
    cited = "" if is_brief else report.cite("table judge")
    parts = [
        f"{r['judge'] or 'the reviewers'} agreed with "
        f"{'the reviewers' if r['judge'] else r['against']} on {percent(r['agreement'])}% of "
        f"{counted(r['n'], 'criterion', 'criteria')} ({_measure('kappa', agreement.kappa(r))}"
        + (")" if is_brief else f"; {_measure('macro-F1', agreement.macro_f1(r))})")
        for r in rows
    ]
    untested = [each for each in relied_on if not caveats.tested_on(marked, each)]
    failures = [f"{r['failed']:,} for {r['judge']}" for r in rows if r["failed"]]
    return sentences(
        parts and f"In marking the criteria{cited}, {wording.joined(parts)}.",
        failures and f"That leaves out those without a usable mark: {wording.joined(failures)}.",
        untested
        and f"The judge ({wording.joined(untested)}) has not been tested against physicians.",
    )


def _measure(name: str, cell: str) -> str:
    if cell == "–":
        return f"{name} not defined"
    return f"{name} {cell.replace(' (', ', 95% CI ').removesuffix(')')}"


def limitations(report: Report) -> list[object]:
    results = variant_pairs.with_open_answers(report.results)
    judges = caveats.relied_on(results.marked)
    tested = [caveats.tested_on(results.marked, each) for each in judges]
    return [
        results.kind.has_criteria
        and "A score counts only what the criteria name, and longer responses tend to meet more.",
        0 in tested
        and "The judge has not been tested, so its errors, and their direction, are unknown.",
        any(0 < n < caveats.FEW_TESTED for n in tested)
        and "The judge was tested on very few criteria.",
        any(
            caveats.own_family_note(results.db, *each)
            for each in judges.items()
            if each[0] != FILES_VERDICTS
        )
        and "The judge marked models of its own family, which it may favour.",
        len(judges) > 1 and "Not all models had the same judge.",
    ]
