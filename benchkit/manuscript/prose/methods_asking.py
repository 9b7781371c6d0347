"""The Methods on how the replies were obtained, which is known only of the runs that we called."""

from collections.abc import Sequence
from itertools import chain

from benchkit.analysis import exhibits, run_tables, wording
from benchkit.analysis.exhibits import Row
from benchkit.analysis.parts import accuracy, imported, models, readers
from benchkit.analysis.results import Results
from benchkit.core.records import Run
from benchkit.core.settings import SAMPLING
from benchkit.core.text import counted, sentences
from benchkit.manuscript.document import blank, plain, unfinished
from benchkit.manuscript.prose import blanks
from benchkit.manuscript.report import Report

_MOST_NAMED, _MOST_PROMPTS, _MOST_SAMPLINGS = 6, 4, 2
_LONGEST_QUOTED = 400  # characters of a prompt
_CONDITIONS = {
    "none": "with their text only",
    "image": "with the images attached",
    "caption": (
        "with the model's own description of the images, made in an earlier call (after three "
        "refusals to describe them, the response counted as unusable)"
    ),
    "hint": "with a short written description in place of the images",
}
_ACCESS = {
    "api": "through an API",
    "server": "on our own server",
    "laptop": "locally",
    "web": "through a web chat",
}
_OUTPUTS = {
    "text": "free text",
    "structured": "JSON, in a form that the server was asked to enforce",
    "instructed": "JSON, asked for in the prompt",
}


def paragraphs(report: Report, evaluated: str) -> list[str]:
    results = report.results
    answered = [run for run in results.runs if results.counts.loc[run.name, "n"]]
    rows = exhibits.records(run_tables.runs_table(results.db, answered))
    unanswered = [run for run in results.runs if run not in answered]
    repeats = int(results.counts["repeats"].max())
    return [
        sentences(
            f"We evaluated {evaluated}{report.cite('table models')}.",
            _unreported(report),
            report.results.unit != "model"
            and "Each configuration is analysed as a model of its own.",
            unanswered and unfinished(f"There is no response of {_run_names(unanswered)}.", "Run"),
            *_access(report, answered, rows),
            _cutoffs(report, answered),
            _origins(results, answered),
        ),
        sentences(
            _conversations(results, answered),
            _sampling(results, answered, rows),
            repeats > 1 and f"A model was asked a question up to {repeats} times.",
            _images(results, answered),
            descriptions(results),
            any(run.settings and run.settings.shuffle is not None for run in answered)
            and "For some or all models, the options were shuffled.",
            _overrides(results, answered),
            _exceptions(rows, report.results.kind.has_criteria),
            _services(results, rows),
            _prompts(report, answered),
        ),
    ]


def _unreported(report: Report) -> str:
    """Reporting some of the models that were tried is a choice which a reader must know of."""
    results = report.results
    if not (others := len(results.with_every_run.runs) - len(results.runs)):
        return ""
    number = report.count("not reported", others, f"further {report.results.unit}")
    why = blank(f"why some models are not reported for “{results.dataset}”")
    return f"We left out {number} that had also been given these questions: {why}."


def _run_names(runs: Sequence[Run]) -> str:
    if len(runs) > _MOST_NAMED:
        return counted(len(runs), "model")
    return wording.joined([run.name for run in runs])


def _scoped(results: Results, runs: Sequence[Run], sentence: str) -> str:
    """A sentence that holds for these runs, and names them unless they are all."""
    if not runs:
        return ""
    if len(runs) == len(results.runs):
        return sentence[0].upper() + sentence[1:]
    return f"For {_run_names(runs)}, {sentence}"


def _from(runs: Sequence[Run], *origins: str) -> list[Run]:
    return [run for run in runs if run.origin in origins]


def _origins(results: Results, runs: Sequence[Run]) -> str:
    unknown = (
        f"who obtained the imported responses to “{results.dataset}”, with which prompts and "
        "settings, and any images"
    )
    by_hand = (
        f"who pasted the prompts of “{results.dataset}”, with which settings, and whether each had "
        "a new conversation"
    )
    texts = {
        "pasted": f"we copied the prompts and responses by hand: {blank(by_hand)}.",
        "imported": f"the responses were obtained beforehand: {blank(unknown)}.",
    }
    return sentences(
        *(_scoped(results, _from(runs, origin), text) for origin, text in texts.items())
    )


def file_readings(report: Report) -> str:
    results = report.results
    both = readers.reported(imported.both_readings(results.db, results.runs), results.scores)
    if both.empty:
        return ""
    is_open = results.scores["outcome"] == "pending"
    differing = readers.reported(both[both["differ"]], results.scores[~is_open])
    by_file = report.counts["scored as in the files"] = int((differing["counts"] == "file").sum())
    choice = {0: "ours", len(differing): "theirs"}.get(by_file, f"theirs for {by_file:,}")
    number = report.count("responses with the files' own verdict", len(both), "response")
    start = f"The imported files gave their own answer or verdict for {number}"
    if differing.empty:
        return f"{start}, and agreed with each that we scored."
    has_review = (results.scores["read_by"][~is_open] == "person").any()
    return (
        f"{start}. For {report.count('responses read otherwise', len(differing))} of those that we "
        f"scored, our rules did not give the same; we used {choice}"
        f"{', unless a reviewer decided' if has_review else ''}."
    )


def _access(report: Report, runs: Sequence[Run], rows: Sequence[Row]) -> list[str]:
    """How and when the models were used. What holds for several is said once."""
    results = report.results
    uses, alike = models.uses(results, rows), dict[tuple[str, str], list[Run]]()
    for run in runs:
        facts = results.facts[run.name]
        how = facts.access or _ACCESS.get(run.environment) or blank(blanks.ACCESS)
        when = "" if uses[run.name].days else facts.dates or blank(blanks.DATES)
        alike.setdefault((how, when), []).append(run)
    if len(alike) > _MOST_PROMPTS and report.has("table models"):
        return ["That table gives how and when each was used."]
    lines = []
    for (how, when), group in alike.items():
        days = sorted(chain(*(uses[run.name].days for run in group)))
        dates = when or (
            f"on {days[0]}" if days[0] == days[-1] else f"from {days[0]} to {days[-1]}"
        )
        who = _run_names(group) if len(alike) > 1 else "The models" if group[1:] else "The model"
        report.counts[f"models used {plain(how)}"] = len(group)
        lines.append(f"{who} {'were' if group[1:] else 'was'} used {how} {dates}.")
    return lines


def _cutoffs(report: Report, runs: Sequence[Run]) -> str:
    cutoffs = sorted(report.results.facts[run.name].cutoff for run in runs)
    known = " to ".join(dict.fromkeys([*filter(None, cutoffs)][:1] + cutoffs[-1:]))
    if all(cutoffs):
        return f"The training data ended in {known}."
    rest = blank("training cut-offs, or that they were not disclosed")
    if not known:
        return f"The training cut-offs were {rest}."
    return f"The known training cut-offs were {known}; the others were {rest}."


def _conversations(results: Results, runs: Sequence[Run]) -> str:
    asked = [(run, run.settings) for run in runs if run.settings]
    alone = [(run, s) for run, s in asked if s.batch == 1 and run.origin == "called"]
    forms = " or as ".join(dict.fromkeys(_OUTPUTS[s.output] for _, s in alone))
    largest = max((s.batch for _, s in asked), default=1)
    return sentences(
        _scoped(
            results,
            [run for run, _ in alone],
            "each question was asked in a conversation of its own, and the response was asked for "
            f"as {forms}.",
        ),
        _scoped(
            results,
            [run for run, s in asked if s.batch > 1],
            f"a prompt held up to {largest} questions, and asked for a table of answers.",
        ),
    )


def _sampling(results: Results, runs: Sequence[Run], rows: Sequence[Row]) -> str:
    """Where the runs differ in many ways, the table of models says it better."""
    alike: dict[str, list[Run]] = {}
    for run, row in zip(runs, rows, strict=True):
        if run.origin == "called" and (parts := models.settings_in_words(row, SAMPLING)):
            alike.setdefault(wording.joined(parts), []).append(run)
    if len(alike) > _MOST_SAMPLINGS:
        return ""
    return sentences(
        *(_scoped(results, group, f"we asked for {words}.") for words, group in alike.items())
    )


def _overrides(results: Results, runs: Sequence[Run]) -> str:
    alike: dict[str, list[Run]] = {}
    for run in runs:
        if run.settings and run.settings.api:
            alike.setdefault(f"we used the {run.settings.api} API.", []).append(run)
        if run.settings and run.settings.option:
            options = wording.joined(list(run.settings.option))
            alike.setdefault(f"each request also set {options}.", []).append(run)
    return sentences(*(_scoped(results, group, words) for words, group in alike.items()))


def _services(results: Results, rows: Sequence[Row]) -> str:
    """What the services did besides passing on a request and its reply."""
    batched, calls = (sum(row[name] or 0 for row in rows) for name in ("batched_calls", "calls"))
    blocked = {run: number for run, number in results.counts["filtered"].items() if number}
    by_run = "; ".join(f"{run}: {number:,}" for run, number in blocked.items())
    return sentences(
        batched
        and f"{'All calls' if batched == calls else f'Of {calls:,} calls, {batched:,}'} went "
        "through a service's Batch API.",
        *(f"For {run}, {words}." for run, words in accuracy.other_models(results).items()),
        *(
            f"For {row['run']}, a gateway passed the calls on to {row['served_by']}."
            for row in rows
            if row["served_by"]
        ),
        blocked
        and f"A service's filter blocked {counted(sum(blocked.values()), 'response')}"
        f"{f' ({by_run})' if len(rows) > 1 else ''}. A blocked response stayed in the denominator "
        "as not correct, and is reported apart from those in which the model declined.",
    )


def _images(results: Results, runs: Sequence[Run]) -> str:
    image_ids = results.questions.index[results.questions["images"] > 0]
    with_images = set(results.scores["run"][results.scores["question"].isin(image_ids)])
    runs = [run for run in runs if run.name in with_images]
    called = _from(runs, "called")
    used = {run.settings.condition for run in called if run.settings}
    listed = [words for name, words in _CONDITIONS.items() if name in used]
    conditions = (
        f"under these conditions: {'; '.join(listed[:-1])}; and {listed[-1]}"
        if listed[1:]
        else "".join(listed)
    )
    unknown = blank(
        "whether with their images, with a description, or with their text only, in "
        f"“{results.dataset}”"
    )
    return sentences(
        _scoped(results, called, f"questions with images were asked {conditions}."),
        _scoped(
            results,
            _from(runs, "pasted", "imported"),
            f"questions with images were asked {unknown}.",
        ),
    )


def descriptions(results: Results) -> str:
    """Who judged the image descriptions behind the reported replies, in whichever release."""
    tries = {
        each.call.id: each for group in results.caption_tries.values() for each in group
    }.values()
    if not tries:
        return ""
    ruled = sum(each.ruling is not None for each in tries)
    by = [
        f"{reader} in {counted(number, 'case')}"
        for number, reader in ((len(tries) - ruled, "by fixed rules"), (ruled, "by a person"))
        if number
    ]
    disputed = sum(each.disputed for each in tries)
    return sentences(
        f"Each image description was screened for a refusal, {wording.joined(by)}.",
        disputed
        and unfinished(
            f"Today's rules do not confirm {disputed:,} of the image descriptions.", "Run"
        ),
    )


def _exceptions(rows: Sequence[Row], is_open: bool) -> str:
    or_cut = "" if is_open else ", or one cut off before a choice"
    second_tries = sum(row["second_tries"] or 0 for row in rows)
    return sentences(
        second_tries
        and f"Where benchkit got an empty response{or_cut}, it asked once "
        f"more ({counted(second_tries, 'time')} in all).",
        *(
            f"For {row['run']}, these settings could not be applied: "
            f"{', '.join(row['not_applied']).replace('_', ' ')}."
            for row in rows
            if row["not_applied"]
        ),
    )


def _prompts(report: Report, runs: Sequence[Run]) -> str:
    used = list(dict.fromkeys((s.instruction, s.system) for run in runs if (s := run.settings)))
    if len(used) != 1:
        number = report.count("prompts", len(used), "prompt")
        return f"The supplement gives the {number} in full." if used else ""
    ((text, system),) = used
    is_short = len(text) + len(system) <= _LONGEST_QUOTED
    return sentences(
        is_short and text and f"The instruction read: “{text}”",
        is_short and system and f"The system message was: “{system}”",
        "The supplement gives the prompt in full.",
    )
