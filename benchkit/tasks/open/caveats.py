"""What must be said of a judge wherever its marks count."""

from collections.abc import Sequence

from benchkit.core.records import Model, Run
from benchkit.core.text import some
from benchkit.store import Database, model_facts, study_settings
from benchkit.tasks.open.judge import family
from benchkit.tasks.open.marks import FILES_VERDICTS, MarkedReply

FEW_TESTED = 30  # criteria


def relied_on(marked: Sequence[MarkedReply]) -> dict[str, list[Run]]:
    """Each judge whose marks decide something, with the runs for which they do."""
    runs: dict[str, dict[Run, None]] = {}
    for reply in marked:
        if any(item.judges_mark and not item.by_people for item in reply.items):
            runs.setdefault(reply.judge, {})[reply.run] = None
    return {judge: list(own) for judge, own in runs.items()}


def tested_on(marked: Sequence[MarkedReply], judge: str) -> int:
    """How many criteria have both this judge's mark and a person's blind one."""
    items = (item for reply in marked for item in reply.items if item.blind)
    return sum(judge in item.by_judges and bool(item.by_judges[judge].mark) for item in items)


def notes(db: Database, marked: Sequence[MarkedReply]) -> dict[str, list[str]]:
    """By the name of each run to which they apply."""
    judges, by_run = relied_on(marked), dict[str, list[str]]()
    for judge, runs in judges.items():
        own = [_untested(judge, tested_on(marked, judge))]
        own += [] if judge == FILES_VERDICTS else [own_family_note(db, judge, runs)]
        if len(judges) > 1:
            own.append(f"Not all models had the same judge: {some(list(judges))}.")
        by_run |= {run.name: list(filter(None, own)) for run in runs}
    return by_run


def _untested(judge: str, tested: int) -> str:
    if not tested:
        return f"The judge has not been tested: no physician's marks were set against {judge}."
    if tested < FEW_TESTED:
        return f"The judge has barely been tested: {judge}, on only {tested} of its marks."
    return ""


def own_family_note(db: Database, judge: str, runs: Sequence[Run]) -> str:
    """By their names, and by any family or base model that the user has entered."""
    facts, of_judge = model_facts.of(db, list(runs)), study_settings.of_kind(db, "model").get(judge)
    its_own = _families(Model("", judge).short_name, model_facts.ModelFacts(**of_judge or {}))
    akin = [run.name for run in runs if its_own & _families(run.model.short_name, facts[run.name])]
    if not akin:
        return ""
    return f"The judge may favour its own family: {judge} marks {some(akin)}."


def _families(name: str, facts: model_facts.ModelFacts) -> set[str]:
    return {family(each) for each in (name, facts.family, facts.tuned_from) if each}
