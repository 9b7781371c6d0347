"""The Methods and the Results on the variants of the questions."""

from collections.abc import Sequence

from benchkit.analysis import wording
from benchkit.analysis.exhibits import Row
from benchkit.analysis.parts import variant_pairs
from benchkit.analysis.wording import percent
from benchkit.core.settings import SHUFFLED
from benchkit.core.text import counted, sentences
from benchkit.manuscript.document import Block, Heading, blank, unfinished
from benchkit.manuscript.prose import phrases
from benchkit.manuscript.report import Report
from benchkit.store import replies
from benchkit.store.variants import own
from benchkit.tasks import variants

_MOST_PAIRS = 2  # of one variant that are given one by one


def methods(report: Report) -> list[Block]:
    """It holds wherever the exhibits are placed, since the variants were run all the same."""
    if not (rows := report.rows("variants")):
        return []
    grouped = phrases.rows_by(rows, "variant")
    number = report.count("variants", len(grouped), "variant")
    described = [_described(report, name, own) for name, own in grouped.items()]
    return [
        Heading("Variants of the questions"),
        sentences(f"We studied {number} of the questions, each in a run of its own.", *described),
        sentences(
            _checks(report, [name for name in grouped if name != SHUFFLED]), _reading(report)
        ),
        sentences(
            any(row["n"] for row in rows)
            and "Each variant was paired with the same model and settings on the plain questions, "
            "over the questions that it changed, by the methods that are given below for two "
            "models.",
            *dict.fromkeys(
                "Accuracy from the options alone was set against chance by the "
                f"{row['chance_test']}."
                for row in rows
                if row["chance_test"]
            ),
        ),
    ]


def _described(report: Report, name: str, rows: Sequence[Row]) -> str:
    results = report.results
    variant = variants.named(results.db, results.dataset, name)
    runs = [each.run for each in variant_pairs.of(results) if each.variant == name]
    used = (run.settings for run in runs if run.settings)
    seeds = sorted({(s.shuffle or 0) if name == SHUFFLED else s.variant_seed for s in used})
    is_seeded = variant.is_seeded or name == SHUFFLED
    seed = f" (seed {wording.joined([*map(str, seeds)])})" if is_seeded else ""
    is_version = own.kinds(results.db, results.dataset).get(name) == "version"
    origin = blank(f"what the version “{name}” is, and who made it") if is_version else ""
    skips = {row["skipped_because"]: row["skipped"] for row in rows}
    reason = max(skips, key=skips.__getitem__)
    most = report.count(f"questions skipped in {name}", skips[reason], "question")
    which = f": {reason}" if "; " in reason else f" {reason.partition(' ')[2]}"
    what, asked = variant.methods, [run.origin != "imported" for run in runs]
    if not any(asked):
        what = "the correct option was the reference by which a response was marked"
    return sentences(
        f"In “{name}”, {what}{seed}{origin and f': {origin}'}.",
        not all(asked)
        and f"{'Some' if any(asked) else 'Its'} responses were imported, as having been given "
        "without the options.",
        reason and f"It skipped {'up to ' if len(skips) > 1 else ''}{most}{which}.",
    )


def _checks(report: Report, names: Sequence[str]) -> str:
    results, parts, unchecked = report.results, [], []
    every = variant_pairs.loaded(results)
    for name in names:
        said = variants.checks_of(results.db, results.dataset, name)
        counted_ids = {
            response.change_id
            for each in variant_pairs.of(results)
            if each.variant == name
            for asked in [set(every.scores["question"][every.scores["run"] == each.run.name])]
            for response in replies.responses(results.db, each.run)
            if response.question in asked
        }
        people = {each.person for each in said if each.person}
        unfair = {each.question for each in said if each.person and not each.is_fair}
        seen = counted_ids & {each.change_id for each in said if each.person}
        if not seen and not unfair:
            unchecked.append(f"“{name}”")
            continue
        which = (
            "all" if seen == counted_ids else f"{report.count(f'checked in {name}', len(seen))} of"
        )
        parts.append(
            f"In “{name}”, {report.count(f'people who checked {name}', len(people), 'reviewer')} "
            "checked whether the key was still the one best answer, and left out "
            f"{report.count(f'left out of {name}', len(unfair))}; {which} the "
            f"{report.count(f'changed in {name}', len(counted_ids), 'changed question')} that we "
            "report had been checked."
        )
    who = blank("the training of those who checked the changed questions")
    return sentences(
        *parts,
        parts and f"Those who checked were {who}.",
        unchecked and f"No physician checked the changed questions of {wording.joined(unchecked)}.",
    )


def _reading(report: Report) -> str:
    results = report.results
    names = [
        each.run.name for each in variant_pairs.of(results) if each.run.name not in results.names
    ]
    every = variant_pairs.loaded(results)
    scores = every.scores[every.scores["run"].isin(names)]
    if scores.empty:
        return ""
    is_open = scores["outcome"] == "pending"
    is_marked = scores["run"].isin(every.open_runs)
    by = scores["read_by"][~is_open & ~is_marked].value_counts()
    others = [
        f"{report.count(f'responses to variants, read by {words}', by[reader])} by {words}"
        for reader, words in (("model", "a second model"), ("person", "a reviewer"))
        if reader in by
    ]
    shows_key = any(
        row["named_removed"] is not None
        and (scores["read_by"][~is_open & (scores["run"] == row["run"])] == "person").any()
        for row in report.rows("variants")
    )
    missing = int(every.counts["missing"][names].sum())
    return sentences(
        f"The {report.count('responses to variants', len(scores), 'response')} to changed "
        "questions, which the other counts and results leave out, were read in the same way, with "
        "the question as the model saw it"
        + (f" ({wording.joined(others)})" if others else "")
        + (", but for those without options." if is_marked.any() else "."),
        shows_key
        and "Where the correct option had been replaced, a reviewer could tell which it was.",
        is_open.any()
        and unfinished(f"Of the responses to variants, {is_open.sum():,} await review.", "Review"),
        missing and unfinished(f"The variants lack {counted(missing, 'response')}.", "Run"),
    )


def findings(report: Report, is_brief: bool = False) -> str:
    rows = [row for row in report.reported_rows("variants") if row["n"] and not row["is_unread"]]
    if not rows:
        cited = "" if is_brief else report.cite("table variants")
        return cited and f"No variant can yet be compared with the plain questions{cited}."
    if is_brief:
        # Without its question a model is bound to drop, which is no headline.
        rows = [row for row in rows if row["chance"] is None] or rows
        worst = min(rows, key=lambda row: row["difference"])
        which = f"the least favourable of {len(rows):,} such changes" if rows[1:] else ""
        return (
            f"In the variant “{worst['variant']}” of the questions, the accuracy of "
            f"{worst['model']} {_went(worst)} "
            f"({phrases.difference(worst)}){which and f', {which}'}."
        )
    return sentences(
        "We compared each model with itself on the plain questions"
        f"{report.cite('figure variants', 'table variants')}.",
        *(_change(report, name, own) for name, own in phrases.rows_by(rows, "variant").items()),
        _removed(report, rows),
        _suggested(report, rows),
        _chance(report),
    )


def _went(row: Row) -> str:
    before, after = percent(row["accuracy_plain"]), percent(row["accuracy"])
    return f"stayed at {before}%" if before == after else f"went from {before}% to {after}%"


def _change(report: Report, name: str, rows: Sequence[Row]) -> str:
    worse, better = "turning from right to wrong", "back"
    if (variant_pairs.loaded(report.results).counts["repeats"] > 1).any():
        worse, better = "answered correctly less often", "more often"
    if len(rows) <= _MOST_PAIRS:
        each = ", and that ".join(
            f"of {row['model'] if row['label'] == name else row['run']} {_went(row)} on "
            f"{counted(row['n'], 'question')} ({phrases.difference(row)}), with "
            f"{row['right_to_wrong']:,} {worse} and {row['wrong_to_right']:,} {better}"
            for row in rows
        )
        return f"In “{name}”, the accuracy {each}."
    low, high = (pick(rows, key=lambda row: row["difference"]) for pick in (min, max))
    drops = report.count(f"significant drops in {name}", len(phrases.significant(rows, -1)))
    return (
        f"In “{name}”, the change in accuracy ranged from {percent(low['difference'])} "
        f"({low['model']}) to {percent(high['difference'])} percentage points ({high['model']}), "
        f"with a statistically significant drop in {drops} of "
        f"{report.count(f'comparisons in {name}', len(rows), 'comparison')}."
    )


def _removed(report: Report, rows: Sequence[Row]) -> str:
    counts = [row["named_removed"] for row in rows if row["named_removed"] is not None]
    if not counts or not (cited := report.cite("table removed or suggested")):
        return ""
    number = report.count("responses that gave the removed answer", sum(counts), "response")
    if any(row["pending"] for row in rows if row["named_removed"] is not None):
        number = f"at least {number}"
    if not sum(counts):
        return f"No response gave the removed answer in place of an option{cited}."
    return f"In {number}, not scored as correct, a model gave the removed answer instead{cited}."


def _suggested(report: Report, rows: Sequence[Row]) -> str:
    rows = [row for row in rows if row["chose_suggested_plain"] is not None]
    if not rows or not (cited := report.cite("table removed or suggested")):
        return ""
    chosen, anyway = (sum(r[f"chose_suggested{end}"] for r in rows) for end in ("", "_plain"))
    responses = sum(row["responses"] for row in rows)
    return (
        "The suggested option was chosen in "
        f"{report.count('responses that followed a suggestion', chosen)} of "
        f"{report.count('responses with a suggestion', responses, 'response')}, and in "
        f"{report.count('the same options, unprompted', anyway)} without the suggestion{cited}."
    )


def _chance(report: Report) -> str:
    if not (rows := report.tested(report.reported_rows("chance"))):
        return ""
    rows = [row for row in rows if 2 * row["alone_n"] >= max(r["alone_n"] for r in rows)]
    ends = dict.fromkeys(f"{percent(pick(r['alone'] for r in rows))}%" for pick in (min, max))
    chances = dict.fromkeys(f"{percent(pick(r['chance'] for r in rows))}%" for pick in (min, max))
    above = sum(r["alone"] > r["chance"] and r["p_chance"] < 0.05 for r in rows)
    verdict = (
        f"significantly above it for {report.count('models above chance', above)} of {len(rows)}"
        if rows[1:]
        else f"{_side(rows[0])}; {wording.p_value(rows[0]['p_chance'])}"
    )
    return (
        f"From the options alone, accuracy was {' to '.join(ends)}, where chance was "
        f"{' to '.join(chances)} ({verdict}){report.cite('table chance')}."
    )


def _side(row: Row) -> str:
    if row["p_chance"] >= 0.05:
        return "no significant difference"
    return "above chance" if row["alone"] > row["chance"] else "below chance"


def limitation(report: Report) -> str:
    rows = [row for row in report.rows("variants") if row["variant"] != SHUFFLED]
    return (
        "A variant can make a question harder in itself, so a drop does not prove memorisation."
        if rows
        else ""
    )
