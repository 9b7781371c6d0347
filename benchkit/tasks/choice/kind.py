"""Multiple choice: a reply is read for the option that it chose, and the key scores that."""

from dataclasses import replace

from benchkit.core import shuffling
from benchkit.core.records import Answer, Question, Reading, Request, Response
from benchkit.tasks import tidy
from benchkit.tasks.choice.prompts import PROMPTS
from benchkit.tasks.choice.reading import extractor, read_response, removed_option
from benchkit.tasks.task_kind import (
    Analysis,
    MethodsWords,
    RunContext,
    SecondReader,
    TaskKind,
)


def read(response: Response, question: Question, context: RunContext) -> Answer:
    settings = context.settings
    answer = read_response(response, question.options, bool(settings and settings.output != "text"))
    if settings and not settings.letters:  # a letter that was never shown names nothing
        reply = tidy.comparable(response.text)
        if any(
            tidy.comparable(question.options[each]) not in reply for each in answer.reading.picked
        ):
            return replace(answer, reading=Reading("unsure", words=answer.reading.words))
    return removed_option.read_again(answer, question)


def extractor_request(response: Response, question: Question, limit: int) -> Request:
    options = shuffling.shown_options(question.options, response.option_order)
    return extractor.request(response.text, options, response.flag == "cut_off", limit)


def extracted(response: Response, question: Question, reply: str, model: str) -> Answer:
    order = response.option_order
    reading = extractor.reading(
        reply, response.text, shuffling.shown_options(question.options, order), model
    )
    return Answer(response, replace(reading, picked=shuffling.to_exam(reading.picked, order)))


CHOICE = TaskKind(
    case_form=None,
    example=Question(
        "",
        "[question]",
        {"A": "[first option]", "B": "[second option, and so on]"},
        ("A",),
        hint="[hint]",
    ),
    prompts=PROMPTS,
    plain_prompt="bare",
    own_settings=frozenset({"output", "shuffle", "batch", "variant"}),
    read=read,
    second_reader=SecondReader("extractor", extractor_request, extracted),
    analyses=tuple(each for each in Analysis if each not in (Analysis.CHECKS, Analysis.SCORE)),
    words=MethodsWords(
        by_rules="by fixed rules",
        by_model="by a second model ({model}) that was not shown the correct answer",
        about_rules="Text-matching rules extracted the chosen option, including hedged choices, "
        "and referred ambiguous responses for review.",
        scoring="a response was scored as incorrect if it gave a wrong option, no option, an "
        "unlisted answer or several options to a single-answer question, or was unusable.",
        unknown_if_imported="hedged choices and refusals were read",
        outcome="Agreement of the answer with the correct one",
        asked_of_reviewers="which option a response chose, not whether it was right",
        cards="on cards that hid the model's name, the correct answer and all other labels",
    ),
)
