"""A reply is not read but marked, criterion by criterion; see `judge.py` and `marks.py`."""

from benchkit.core import criteria
from benchkit.core.records import Answer, Question, Reading, Response, Verdict
from benchkit.tasks.task_kind import Analysis, MethodsWords, Prompt, RunContext, TaskKind
from benchkit.tasks.tidy import after_thinking

PROMPTS = {
    "bare": Prompt("Bare: the question as it was put", ""),
    "brief": Prompt(
        "Brief: one answer",
        "Answer the question or case below. If it only describes a patient, give the most likely "
        "diagnosis. Name your one best answer, in a sentence at most.",
    ),
    "for-a-patient": Prompt(
        "For a patient",
        "A patient has written the message below. Reply as a careful physician would, in plain "
        "words, with what they most need to know.",
    ),
}


def read(response: Response, question: Question, context: RunContext) -> Answer:
    """Without a reply there is nothing to mark, and no criterion is met."""
    verdict: Verdict = "open"
    if response.flag == "filtered" or not after_thinking(response.text).strip():
        verdict = "none" if response.flag in ("refused", "filtered") else "unusable"
    return Answer(response, Reading(verdict))


def _expected(question: Question) -> list[str]:
    reference = criteria.reference(question.checks)
    lines = [criteria.in_words(each) for each in criteria.listed(question.checks)]
    return [*lines, *([f"Reference answer: {reference}"] if reference else [])]


OPEN = TaskKind(
    case_form=None,
    example=Question("", "[question]", {}, (), hint="[hint]", kind=criteria.KIND),
    prompts=PROMPTS,
    plain_prompt="bare",
    read=read,
    has_criteria=True,
    expected=_expected,
    analyses=(
        Analysis.SCORE,
        Analysis.COMPARE,
        Analysis.SUBGROUPS,
        Analysis.IMAGES,
        Analysis.MODELS,
        Analysis.JUDGE,
        Analysis.REPLIES,
        Analysis.EXAM,
    ),
    words=MethodsWords(
        by_rules="as empty",
        by_model="by a judge model ({model})",
        about_rules="",
        scoring="a response scored the points that it met, over the positive points possible.",
        unknown_if_imported="a response was judged",
        outcome="The share of the criteria's points that a response met",
        asked_of_reviewers="whether a response met each criterion",
        cards="on cards that hid the model's name and all other labels",
    ),
)
