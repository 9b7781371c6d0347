"""Replies that name the right option of a question from which a variant has removed it."""

import re
from dataclasses import replace
from string import ascii_uppercase

from benchkit.core import shuffling
from benchkit.core.records import Answer, Question, Reading
from benchkit.tasks import tidy
from benchkit.tasks.choice.reading.rules import read_answer

_NONE_OF_THEM = re.compile(r"\bnone of (?:the|these|them|those)\b")
_UNLISTED = (
    r"(?:the (?:correct |best |most likely )?(?:answer|diagnosis) (?:is|would be) )?{}\W{{1,3}}"
    r"(?:which|but (?:it|that|this)) (?:is not|isn't) (?:listed|an option|(?:among|one of) the \w+)"
)


def is_named(reply: str, question: Question) -> bool:
    """Whether a reply has the removed option's words, other than within another option's."""
    if not question.change or not (removed := tidy.comparable(question.change.removed)):
        return False
    text = tidy.comparable(tidy.after_thinking(reply))
    for option in map(tidy.comparable, question.options.values()):
        if removed in option:
            text = text.replace(option, " ")
    # Only Latin letters and digits bound a word, since some scripts have no spaces.
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(removed)}(?![a-z0-9])", text))


def read_again(answer: Answer, question: Question) -> Answer:
    """To give the removed option as the answer is to answer outside the options."""
    response, first = answer.response, answer.reading
    if not question.change or not is_named(response.text, question):
        return answer
    if first.read_by == "structured" or response.flag:
        return answer
    shown = shuffling.shown_options(question.options, response.option_order)
    if not (spare := ascii_uppercase[len(shown) :][:1]):
        return answer
    second = read_answer(response.text, {**shown, spare: question.change.removed})
    says_none = _NONE_OF_THEM.search(tidy.comparable(tidy.after_thinking(response.text)))
    if first.picked == question.change.for_key:
        # "B. Gallstones" may recall the exam's letter, and not choose what now stands there.
        return (
            answer if says_none else replace(answer, reading=Reading("unsure", words=first.words))
        )
    is_given = second.picked == (spare,) or _is_missed(response.text, question.change.removed)
    if is_given and not first.picked and not says_none:
        return replace(answer, reading=Reading("outside", words=second.words))
    if first.picked and spare in second.picked:
        return replace(answer, reading=Reading("unsure", words=first.words))
    return answer


def _is_missed(reply: str, removed: str) -> bool:
    """Whether all that a reply says is that its answer is the removed option, and is not listed."""
    pattern = _UNLISTED.format(re.escape(tidy.comparable(removed)))
    return bool(re.fullmatch(pattern, tidy.comparable(tidy.after_thinking(reply))))
