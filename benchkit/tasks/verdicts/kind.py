"""Verdicts alone: nothing can be asked or read, and each reply has its file's word."""

from benchkit.core.records import Answer, Question, Reading
from benchkit.importing.replies import textless
from benchkit.tasks.task_kind import Analysis, MethodsWords, TaskKind

VERDICTS = TaskKind(
    case_form=None,
    example=Question("", "", {}, (), kind=textless.KIND),
    prompts={},
    plain_prompt="",
    read=lambda response, question, context: Answer(response, Reading("unsure")),
    analyses=tuple(
        each for each in Analysis if each not in (Analysis.CHECKS, Analysis.SCORE, Analysis.OPTIONS)
    ),
    words=MethodsWords(
        by_rules="by fixed rules",
        by_model="by a second model ({model})",
        about_rules="",
        scoring="a response was correct if a person judged it so.",
        unknown_if_imported="refusals and unclear responses were scored",
        outcome="Whether the response was right, as the imported results said",
        asked_of_reviewers="whether a response was right",
        cards="on cards that hid the model's name and all other labels",
    ),
)
