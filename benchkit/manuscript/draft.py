"""The paper and its supplement as they will be, with what is still missing from them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from benchkit import protocols
from benchkit.analysis import results as loading
from benchkit.analysis import tabs
from benchkit.analysis.exhibits import Exhibit, Figure, Table
from benchkit.analysis.parts import adjusted, exam, models
from benchkit.analysis.results import Results, View
from benchkit.core.errors import BenchkitError
from benchkit.manuscript import checklists, document, placing
from benchkit.manuscript.document import Block, Heading, Numbered, Page
from benchkit.manuscript.prose import blanks, paper, supplement
from benchkit.manuscript.report import Report, name_of
from benchkit.manuscript.sources import SOURCES
from benchkit.store import Database, manuscript_choices
from benchkit.store.manuscript_choices import Place

_KEEP_CAVEATS = ("table accuracy", "table primary", "table variants", "figure variants")


class Blank(NamedTuple):
    name: str
    text: str  # what the authors have typed; empty while it is open
    sentence: str  # in which it first stands
    example: str
    is_optional: bool  # it has a default, or is as well written in Word


class Obstacle(NamedTuple):
    text: str
    page: Page  # on which it is mended


class Placed(NamedTuple):
    key: str
    exhibit: Exhibit  # with all its notes
    label: str  # empty where it is in neither file
    place: Place
    default: Place


@dataclass(frozen=True)
class Draft:
    view: View
    reports: list[Report]
    paper: list[Block]
    supplement: list[Block]
    exhibits: list[Placed]  # the paper's first, in their order
    blanks: list[Blank]
    obstacles: list[Obstacle]

    @property
    def run_names(self) -> tuple[str, ...]:
        """Of all the runs that it reports, the variants too."""
        varied = (row["run"] for report in self.reports for row in report.rows("variants"))
        return self.view.runs and tuple(dict.fromkeys([*self.view.runs, *varied]))


def reported_view(db: Database, view: View) -> View:
    """Unless runs are named, all but the arms of a search and those that the authors left out."""
    usual = loading.main_runs(db) or protocols.winning_runs(db)
    chosen = manuscript_choices.run_choices(db, usual)
    names = view.runs or tuple(run.name for run in usual if not chosen[run.name].is_left_out)
    if usual and not names:
        raise BenchkitError("Every run is left out. Take one in again on the Manuscript page.")
    view = replace(view, runs=(*names, view.baseline) if view.baseline else names)
    return loading.with_variants_apart(db, view)


def make(db: Database, view: View) -> Draft:
    with db.transaction():  # all from one moment, also while a run is writing
        view = reported_view(db, view)
        loaded = [each for each in loading.load_each(db, view) if len(each.scores)]
        if not loaded:
            raise BenchkitError("The study has no results to export. Run a model first.")
        adjusted.require_tags(loaded, view)
        places: dict[str, Place] = {}  # which the reports share, and which is filled below
        reports = [_report(each, places, len(loaded) > 1) for each in loaded]
        runs = [run for each in loaded for run in each.runs]
        designs = [paper.protocol_report(each, view) for each in protocols.reported_with(db, runs)]
        named = {r.key(name): (name, each) for r in reports for name, each in r.exhibits.items()}
        defaults = placing.defaults(named)
        exhibits = {key: exhibit for key, (_, exhibit) in named.items()}
        exhibits |= {key: each for design in designs for key, each in design.exhibits.items()}
        exhibits |= checklists.tables()
        defaults = {key: defaults.get(key, "supplement") for key in exhibits}
        places |= defaults | {
            k: p for k, p in manuscript_choices.places(db).items() if k in exhibits
        }
        text = paper.blocks(reports, designs, places)
        exhibits |= checklists.tables(reports, designs)
        return _finished(
            view, reports, text, exhibits, places, defaults, manuscript_choices.blanks(db)
        )


def _report(results: Results, places: Mapping[str, Place], is_one_of_several: bool) -> Report:
    by_analysis = {analysis: part(results) for analysis, part in tabs.of(results).items()}
    shown = [models.table(results), exam.table(results)]
    every = [*shown, *(each for own in by_analysis.values() for each in own)]
    if is_one_of_several:
        every = [replace(each, caption=f"{each.caption} ({results.dataset})") for each in every]
    names = {analysis: [*map(name_of, own)] for analysis, own in by_analysis.items()}
    return Report(results, {name_of(each): each for each in every}, names, places)


def _finished(
    view: View,
    reports: list[Report],
    text: list[Block],
    exhibits: dict[str, Exhibit],
    places: dict[str, Place],
    defaults: dict[str, Place],
    typed: dict[str, str],
) -> Draft:
    whole = "\n".join(map(document.text_of, text))
    cited = [key for keys in document.marks(whole, "exhibits") for key in keys]
    labels = placing.labels(cited, exhibits, places)
    sources = list(dict.fromkeys(key for keys in document.marks(whole, "sources") for key in keys))

    def with_numbers(words: str) -> str:
        words = document.replaced(
            words, "exhibits", lambda keys: placing.in_words([labels[key] for key in keys])
        )
        return document.replaced(words, "sources", lambda keys: _citation(keys, sources))

    def finished(words: str) -> str:
        return blanks.filled(with_numbers(words), typed)

    for key in paper.CHECKLISTS:
        table = exhibits[key]
        assert isinstance(table, Table)
        exhibits[key] = replace(table, cells=table.cells.map(finished))
    order = sorted(
        labels, key=lambda key: (places[key] != "paper", isinstance(exhibits[key], Figure))
    )
    placed = [
        Placed(key, exhibits[key], labels.get(key, ""), places[key], defaults[key])
        for key in dict.fromkeys([*order, *exhibits])
    ]
    shown = {
        place: [Numbered(e.label, _printed(e, reports)) for e in placed if e.place == place]
        for place in ("paper", "supplement")
    }
    body = [document.with_text(block, finished) for block in text if block]
    references = [f"{number}. {SOURCES[key]}" for number, key in enumerate(sources, start=1)]
    title = next(block.text for block in body if isinstance(block, Heading))
    numbered = [with_numbers(document.text_of(block)) for block in text]
    return Draft(
        view,
        reports,
        [*body, Heading("References", 1), *references, *supplement.by_kind(shown["paper"])],
        supplement.blocks(title, reports, shown["supplement"]),
        placed,
        _blanks(numbered, typed),
        list(
            dict.fromkeys(
                Obstacle(words, cast(Page, page))
                for words, page in document.marks(whole, "unfinished")
            )
        ),
    )


def _citation(keys: Sequence[str], sources: Sequence[str]) -> str:
    return f" [{','.join(placing.ranges(sources.index(key) + 1 for key in keys))}]"


def _printed(placed: Placed, reports: Sequence[Report]) -> Exhibit:
    """What holds for all of a dataset's numbers is said once, under its main table."""
    exhibit = placed.exhibit
    report = next((r for r in reports if placed.key == r.key(name_of(exhibit))), None)
    if not report or name_of(exhibit) in _KEEP_CAVEATS:
        return exhibit
    starts = {note.partition(":")[0] for note in report.results.notes(report.results.names)}
    notes = [note for note in exhibit.notes if note.partition(":")[0] not in starts]
    is_open = report.results.counts[["pending", "missing"]].any(axis=None)
    if is_open and placed.place == "paper" and len(notes) < len(exhibit.notes):
        notes.append("Provisional, since some responses are missing or await review.")
    return replace(exhibit, notes=[note for note in notes if note != exam.power(report.results)])


def _blanks(paragraphs: Sequence[str], typed: Mapping[str, str]) -> list[Blank]:
    listed = {blanks.TITLE: ""}
    for sentence in (s for text in paragraphs for s in re.split(r"(?<=\.) (?![a-z\d])", text)):
        for (name,) in document.marks(sentence, "blank"):
            listed.setdefault(name, document.plain(sentence))
    return [
        Blank(name, typed.get(name, ""), sentence, blanks.example(name), name in blanks.OPTIONAL)
        for name, sentence in listed.items()
    ]
