"""TRIPOD-LLM and CHART by item number, in our own words, with where the paper deals with each."""

from collections.abc import Mapping, Sequence

import pandas as pd

from benchkit.analysis.exhibits import Table
from benchkit.manuscript.prose.paper import CHECKLISTS, ProtocolReport
from benchkit.manuscript.report import Report

_AUTHORS = "For the authors"
# Each item's topic, and the part of the paper that deals with it, as `_parts` names them.
_TRIPOD = {
    "1": ("A title that names the kind of study, the task and the models", "title"),
    "2": ("An abstract", "abstract"),
    "3a–b": ("The setting, the intended use, and why the study is needed", "introduction"),
    "4": ("What the study set out to learn", "introduction"),
    "5a": ("Where the data came from", "questions"),
    "5b": ("How much data there was, and of what kinds", "questions"),
    "5c": ("From which dates the data are", "questions"),
    "5d": ("How the data were prepared", "flow"),
    "5e": ("What was missing or unbalanced, and what was done about it", "flow"),
    "6a": ("Each model's name, version and training cut-off", "models"),
    "6b": ("How the models were developed", ""),
    "6c": ("Settings and prompts", "prompts"),
    "6d": ("What the models put out", "scoring"),
    "6e": ("Any thresholds for classifying", ""),
    "7a": ("The measures", "statistics"),
    "7b": ("Why those measures suit the use", ""),
    "7c": ("How the outcome was defined, and when the models were asked", "scoring"),
    "7d": ("Who judged, where judgement was needed", "review"),
    "7e": ("What the models were compared with", "statistics"),
    "8a": ("The guidance that labellers had", ""),
    "8b": ("How many labelled, and how far they agreed", "review"),
    "8c": ("The labellers' background", "review"),
    "9a": ("How the prompts were designed", "search"),
    "9b": ("On which data they were designed", "search"),
    "10": ("Any summarizing of the input", ""),
    "11": ("Any instruction tuning", ""),
    "12": ("The computing that was used", "costs"),
    "13": ("Ethical approval, or why none was needed", "Ethics"),
    "14a": ("Funding", "Funding"),
    "14b": ("Conflicts of interest", "Competing interests"),
    "14c": ("Where the protocol is", "Registration"),
    "14d": ("Registration", "Registration"),
    "14e": ("Whether the data can be had", "Data availability"),
    "14f": ("Whether the code can be had", "Code availability"),
    "15": ("Involvement of patients and the public", ""),
    "16a–d": ("The flow, traits and numbers of the data and of any participants", "flow"),
    "17": ("How the models performed", "results"),
    "18": ("Any updating of the models", ""),
    "19a–g": ("Meaning, limits and next steps", "discussion"),
}
_CHART = {
    "1a": ("A title that says that chatbots were tested", "title"),
    "1b": ("A structured abstract", "abstract"),
    "2a": ("The setting, and why the study is needed", "introduction"),
    "2b": ("What the study set out to learn, for whom, and against what", "introduction"),
    "3a": ("Each model's name, version and release date", "models"),
    "3b": ("Whether each model is open or closed", ""),
    "4a": ("Whether each model was used as released, adapted or newly built", ""),
    "4b": ("A source that identifies each model used as released", ""),
    "4c": ("The data and parameters behind any new or adapted model", ""),
    "5a": ("How the prompts came to be", "search"),
    "5ai": ("Where the prompts came from", ""),
    "5aii": ("Who wrote the prompts, and how many they were", ""),
    "5aiii": ("Any part that patients or the public had in the prompts", ""),
    "5b": ("The prompts themselves", "prompts"),
    "6a": ("How the models were reached", "access"),
    "6b": ("On which days, and from where, they were asked", "dates"),
    "6c": ("Whether each prompt had a fresh chat", "prompts"),
    "6d": ("Every response", "Data availability"),
    "7a": ("What counted as right", "scoring"),
    "7b": ("How the responses were judged", "scoring"),
    "7bi": ("Who judged, and how many they were", "review"),
    "7bii": ("Any part that patients or the public had in judging", ""),
    "7biii": ("Whether the judges knew which model had responded", "review"),
    "8": ("Why this many questions", "power"),
    "9a": ("The statistics, with any check that responses repeat", "statistics"),
    "9ai": ("The measures", "statistics"),
    "10a": ("How far the responses matched the reference", "results"),
    "10b": ("In what ways the wrong responses were wrong", "outcomes"),
    "10c": ("What was found on harm, bias and misleading responses", ""),
    "11a": ("What the results mean beside other work", "discussion"),
    "11b": ("Strong and weak points", "limitations"),
    "11c": ("What follows for care, teaching, policy and research", "discussion"),
    "12a": ("Conflicts of interest", "Competing interests"),
    "12b": ("Who paid, and what part they had", "Funding"),
    "12c": ("Ethical approval", "Ethics"),
    "12ci": ("How patients' data were kept private", ""),
    "12cii": ("Leave to use material under copyright", "questions"),
    "12d": ("The protocol", "Registration"),
    "12e": ("Where the data, code and model parameters can be had", "Data availability"),
}
_LISTS = {"TRIPOD-LLM": _TRIPOD, "CHART": _CHART}
_NOTE = "The topics are paraphrased. The guideline has their official wording."


def _tables(parts: Mapping[str, str]) -> dict[str, Table]:
    def where(part: str) -> str:
        return f"Statements, {part}" if part[:1].isupper() else parts.get(part) or _AUTHORS

    return {
        key: Table(
            name.lower(),
            f"{name} checklist",
            pd.DataFrame(
                [(item, topic, where(part)) for item, (topic, part) in items.items()],
                columns=["Item", "Topic", "Where"],
            ),
            [_NOTE],
        )
        for key, (name, items) in zip(CHECKLISTS, _LISTS.items(), strict=True)
    }


def tables(
    reports: Sequence[Report] = (), designs: Sequence[ProtocolReport] = ()
) -> dict[str, Table]:
    """By key. They cite the other exhibits, so those must have their places."""

    def cited(*names: str) -> str:
        return "".join(report.cite(*names) for report in reports)

    runs = [run for report in reports for run in report.results.runs]
    has_prompts = any(run.settings for run in runs)
    is_known = all(run.origin == "called" for run in runs) and all(
        facts.cutoff and facts.released
        for report in reports
        for facts in report.results.facts.values()
    )
    searches = [design.run.design.name for design in designs if design.run.tuning]
    is_planned = any(row["prespecified"] for report in reports for row in report.rows("primary"))
    models, scoring = "Methods, Models and prompts", "Methods, Scoring of responses"
    measure = " or ".join(dict.fromkeys(report.results.measure_title for report in reports))
    is_open = all(report.results.kind.has_criteria for report in reports)
    parts = {
        "title": "Title page",
        "abstract": f"Abstract. Background and conclusions: {_AUTHORS.lower()}",
        "introduction": f"Introduction: {_AUTHORS.lower()}",
        "questions": f"Methods, Questions{cited('table exam')}",
        "flow": f"Methods, Questions and Scoring of responses{cited('figure flow')}",
        "models": models
        + cited("table models")
        + ("" if is_known else f". Versions and dates: {_AUTHORS.lower()}"),
        "access": models,
        "dates": f"{models}. The place: {_AUTHORS.lower()}",
        "prompts": f"{models}; Supplement, Prompts" if has_prompts else "",
        "search": f"Methods, {searches[0]}" if searches else "",
        "scoring": scoring,
        "review": scoring if any(report.counts.get("reviewers") for report in reports) else "",
        "statistics": "Methods, Statistical analysis",
        "power": "Methods, Statistical analysis" if is_planned else "",
        "costs": cited("table costs") and f"Results{cited('table costs')}",
        "results": f"Results, {measure}{cited('table accuracy')}",
        "outcomes": ""
        if is_open
        else cited("figure accuracy") and f"Results{cited('figure accuracy')}",
        "discussion": f"Discussion: {_AUTHORS.lower()}",
        "limitations": "Discussion, Limitations",
    }
    return _tables(parts)
