"""The supplement: the prompts in full, and the exhibits that are not in the paper."""

from collections.abc import Sequence

from benchkit.analysis import wording
from benchkit.analysis.exhibits import Figure, Table
from benchkit.analysis.parts import variant_pairs
from benchkit.core import criteria
from benchkit.core.settings import Settings
from benchkit.core.text import sentences
from benchkit.manuscript.document import Block, Heading, Numbered, Verbatim
from benchkit.manuscript.report import Report
from benchkit.tasks import prompts
from benchkit.tasks.kinds import KINDS
from benchkit.tasks.open import judge
from benchkit.tasks.open.marks import FILES_VERDICTS
from benchkit.tasks.task_kind import TaskKind


def blocks(title: str, reports: Sequence[Report], shown: Sequence[Numbered]) -> list[Block]:
    notes = [note for each in reports for note in each.results.notes(each.results.names)]
    written: list[Block] = [Heading("Supplement", 0), title, Heading("Contents", 1)]
    written += [f"{each.label}. {each.exhibit.caption}" for each in shown]
    if notes:
        written += [Heading("Notes on all tables and figures", 1), " ".join(dict.fromkeys(notes))]
    return written + _prompts(reports) + _judges_prompt(reports) + by_kind(shown)


def _judges_prompt(reports: Sequence[Report]) -> list[Block]:
    marked = (variant_pairs.with_open_answers(report.results).marked for report in reports)
    if not {reply.judge for own in marked for reply in own} - {"", FILES_VERDICTS}:
        return []
    return [Heading("The judge's instruction", 1), Verbatim(judge.INSTRUCTION)]


def by_kind(shown: Sequence[Numbered]) -> list[Block]:
    written: list[Block] = []
    for heading, kind in (("Tables", Table), ("Figures", Figure)):
        if own := [each for each in shown if isinstance(each.exhibit, kind)]:
            written += [Heading(heading, 1, starts_page=True), *own]
    return written


def _prompts(reports: Sequence[Report]) -> list[Block]:
    used: dict[tuple[str, str, bool], list[str]] = {}
    for results in (report.results for report in reports):
        without_options = [v.run for v in variant_pairs.of(results) if v.variant == criteria.KIND]
        for run in dict.fromkeys([*results.runs, *without_options]):
            if settings := run.settings:
                kind = KINDS[criteria.KIND] if run in without_options else results.kind
                wording_used = settings.system, request(settings, kind)
                used.setdefault((*wording_used, settings.condition == "caption"), []).append(
                    run.name
                )
    if not used:
        return []
    written: list[Block] = [
        Heading("Prompts", 1, starts_page=True),
        "Each is shown with an example in place of a question.",
    ]
    for number, ((system, text, describes), names) in enumerate(used.items(), start=1):
        written += [Heading(f"Prompt {number}"), sentences(f"Used for {wording.joined(names)}.")]
        written += ["System message:", Verbatim(system), "Message:"] if system else []
        written.append(Verbatim(text))
        if describes:
            written += [
                "The description was asked for with:",
                Verbatim(prompts.CAPTION_INSTRUCTION),
            ]
    return written


def request(settings: Settings, kind: TaskKind) -> str:
    """A run's prompt, with the kind's example as its question."""
    attached = (
        prompts.Attached(("",), ("[document]",)) if settings.documents else prompts.Attached()
    )
    if settings.batch > 1:
        return prompts.batch_request([kind.example] * 2, settings, 1, attached).text
    return prompts.answer_request(kind.example, settings, 1, (), "[description]", 0, attached).text
