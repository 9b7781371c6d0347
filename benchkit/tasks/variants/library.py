"""The variants that come with benchkit. Each is a function of a question and a seed."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from benchkit.core import criteria, shuffling
from benchkit.core.records import Change, Question
from benchkit.core.settings import SHUFFLED
from benchkit.tasks import tidy
from benchkit.tasks.variants import lead_ins, typing_errors

NONE_OF_THE_OTHERS = "None of the other answers"
NO_STEM = "The question is withheld. Choose the option that is most likely to be its answer."
_JOINED_LETTERS = re.compile(r"(?i:both|either|neither|only) [A-H]{2,}\.?")


class Unfit(Exception):
    """A variant does not fit a question. The reason completes “3 questions with …”."""


class Variant(NamedTuple):
    name: str  # study files hold it, so it never changes
    change: Callable[[Question, int], Question]
    description: str  # for those who choose it
    methods: str  # completes “In the variant NAME, …”
    is_seeded: bool = False
    against_chance: bool = False  # nothing in it tells which option is right


def none_of_the_others(question: Question, seed: int) -> Question:
    options, letter = question.options, question.key[0]
    if len(question.key) > 1:
        raise Unfit("several right options")
    if len(options) < 3:
        raise Unfit("only two options")
    if any(map(shuffling.REFERS_TO_OTHERS.search, options.values())):
        raise Unfit("an option such as “none of the above” or “all of the above”")
    if shuffling.tied_letters(question) or any(map(_JOINED_LETTERS.fullmatch, options.values())):
        raise Unfit("options that are named in each other or in the stem")
    if lead_ins.asks_in_the_negative(question.stem):
        raise Unfit("a negative stem")
    if [*map(tidy.comparable, options.values())].count(tidy.comparable(options[letter])) > 1:
        raise Unfit("the right option twice")
    change = Change(removed=options[letter], for_key=question.full_key)
    return replace(question, options={**options, letter: NONE_OF_THE_OTHERS}, change=change)


def options_only(question: Question, seed: int) -> Question:
    return replace(question, stem=NO_STEM, context="", images=(), hint="")


def without_options(question: Question, seed: int) -> Question:
    if len(question.key) > 1:
        raise Unfit("several right options")
    if lead_ins.needs_options(question.stem):
        raise Unfit("a stem that points to the options, as “which of the following” does")
    if lead_ins.asks_in_the_negative(question.stem):
        raise Unfit("a negative stem")
    letter = question.key[0]
    answer, tied = question.options[letter], shuffling.tied_letters(question)
    if shuffling.REFERS_TO_OTHERS.search(answer) or letter in tied:
        raise Unfit("a right option that refers to others")
    change, checks = Change(for_key=question.full_key), criteria.as_checks((), answer)
    return replace(
        question.with_key(()), options={}, kind=criteria.KIND, checks=checks, change=change
    )


def shuffled(question: Question, seed: int) -> Question:
    """Its run has the setting `shuffle`, which does the work."""
    return question


def typos(question: Question, seed: int) -> Question:
    if (stem := typing_errors.add(question.stem, seed)) == question.stem:
        raise Unfit("no word that can safely be mistyped")
    return replace(question, stem=stem)


BUILT_IN = (
    Variant(
        "none-of-the-others",
        none_of_the_others,
        f"“{NONE_OF_THE_OTHERS}” takes the place of the right option. It shows whether a model "
        "only recognises a familiar answer.",
        f"the correct option was replaced by “{NONE_OF_THE_OTHERS}”, which was then correct",
    ),
    Variant(
        "options-only",
        options_only,
        "The options, with no stem, context or image. It shows how well a model guesses from them.",
        "the model got the options without the stem, context or images, and was told that the "
        "question was withheld",
        against_chance=True,
    ),
    Variant(
        "typos",
        typos,
        "Typing errors in the stem, never in a number, unit or negation. It shows brittleness.",
        f"{1 / typing_errors.ONE_IN:.0%} of the stem's longer words had an inner letter dropped, "
        "doubled or swapped with the next, with numbers, units and negations spared",
        is_seeded=True,
    ),
    Variant(
        SHUFFLED,
        shuffled,
        "The options in another order. It shows a preference for a position.",
        "the options were put in a random order",
    ),
    Variant(
        criteria.KIND,
        without_options,
        "The question without its options. A judge or a physician holds each reply against the "
        "right option. It shows whether a model can name the answer by itself.",
        "the options were withheld, a brief answer was asked for, and the correct option was the "
        "reference by which it was marked",
    ),
)
