"""The variants that come with benchkit. Each is a function of a question and a seed."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from benchkit.core import shuffling
from benchkit.core.records import Change, Question
from benchkit.tasks import tidy
from benchkit.tasks.variants import negation, typing_errors

NONE_OF_THE_OTHERS = "None of the other answers"
NO_STEM = "The question is withheld. Choose the option that is most likely to be its answer."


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
    if shuffling.tied_letters(question):
        raise Unfit("options that are named in each other or in the stem")
    if negation.asks_in_the_negative(question.stem):
        raise Unfit("a negative stem")
    if [*map(tidy.comparable, options.values())].count(tidy.comparable(options[letter])) > 1:
        raise Unfit("the right option twice")
    change = Change(removed=options[letter], for_key=question.full_key)
    return replace(question, options={**options, letter: NONE_OF_THE_OTHERS}, change=change)


def options_only(question: Question, seed: int) -> Question:
    return replace(question, stem=NO_STEM, context="", images=(), hint="")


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
        f"one in {typing_errors.ONE_IN} of the stem's longer words had an inner letter dropped, "
        "doubled or swapped with the next, with numbers, units and negations spared",
        is_seeded=True,
    ),
)
