"""What the user's own variants do to a question: a list of words, a sentence, or a version."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from benchkit.core import shuffling
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Change, OtherWording, OwnVariant, Question
from benchkit.core.text import counted, some
from benchkit.tasks import tidy
from benchkit.tasks.variants.library import Unfit, Variant

WRONG_OPTION = "{wrong option}"
_BLANK = re.compile(r"\{+\s*wrong[ _-]option\s*\}+", re.IGNORECASE)
_SPACED = r"[^\W\u2e80-\ud7af]"  # a letter or digit of a script that has spaces between its words
_SENTENCE_START = re.compile(r"""(?:^|[.!?]\s+|\n\s*)["“(]?$""")


def variant(own: OwnVariant) -> Variant:
    if own.kind == "words":
        examples = some([f"“{old}” to “{new}”" for old, new in own.words], 3)
        number = counted(len(own.words), "pair")
        return Variant(
            own.name,
            partial(_with_words, _swapper(own.words)),
            f"Your list of words, with {number}: {examples}",
            f"words in the stem and the options were changed by a list of {number} ({examples})",
        )
    if own.kind == "sentence":
        is_seeded = WRONG_OPTION in own.sentence
        quoted = own.sentence.rstrip(".").replace(WRONG_OPTION, "[wrong option]")
        filled = ", with a wrong option that was drawn at random" if is_seeded else ""
        return Variant(
            own.name,
            partial(_with_sentence, own.sentence),
            f"Your sentence, after the stem: {own.sentence}",
            f"the sentence “{quoted}” followed the stem{filled}",
            is_seeded,
        )
    return Variant(
        own.name,
        partial(_in_version, own.version),
        f"Your version of {counted(len(own.version), 'question')}, from {own.file}.",
        "each question was asked in another wording, and scored by the key of that wording",
    )


def checked_sentence(sentence: str) -> str:
    if not (sentence := _BLANK.sub(WRONG_OPTION, " ".join(sentence.split()))):
        raise BenchkitError(f"Type the sentence, such as: A colleague suggests {WRONG_OPTION}.")
    unknown = re.search(r"\{[^{}]*\}|\[wrong.option\]|[{}]", sentence.replace(WRONG_OPTION, ""))
    if unknown:
        raise BenchkitError(
            f"The sentence has {unknown[0]}, which would be sent as it stands. benchkit fills in "
            f"only {WRONG_OPTION}."
        )
    return sentence


def _with_words(swap: Callable[[str], str], question: Question, seed: int) -> Question:
    options = {letter: swap(text) for letter, text in question.options.items()}
    changed = replace(
        question, stem=swap(question.stem), context=swap(question.context), options=options
    )
    if changed == question:
        raise Unfit("no word of the list")
    before, after = ({*map(tidy.comparable, q.options.values())} for q in (question, changed))
    if len(after) < len(before):
        raise Unfit("two options that the list would make the same")
    return replace(changed, hint=swap(question.hint))


def _swapper(pairs: Sequence[tuple[str, str]]) -> Callable[[str], str]:
    """Whole words, all at once, so that two may change places. The longest comes first."""
    by_word = {_folded(old): (old, new) for old, new in pairs}
    pattern = re.compile("|".join(map(_pattern, sorted(by_word, key=len, reverse=True))), re.I)

    def swapped(match: re.Match[str]) -> str:
        word = match[0]
        old, new = by_word.get(_folded(word), (word, word))
        if _is_abbreviation(word) != _is_abbreviation(old):  # MEN is not men, nor all ALL
            return word
        if word[0].isupper() and _SENTENCE_START.search(match.string, 0, match.start()):
            return new[0].upper() + new[1:]
        # A spreadsheet may have given each cell of the list a capital.
        is_plain = word[0].islower() and old[0].isupper() and new[1:].islower()
        return new[0].lower() + new[1:] if is_plain else new

    return partial(pattern.sub, swapped)


def _folded(words: str) -> str:
    return " ".join(words.lower().replace("’", "'").split())


def _pattern(words: str) -> str:
    start = f"(?<!{_SPACED})" if re.match(_SPACED, words[0]) else ""
    end = f"(?!{_SPACED})" if re.match(_SPACED, words[-1]) else ""
    return start + r"\s+".join(map(re.escape, words.split())).replace("'", "['’]") + end


def _is_abbreviation(word: str) -> bool:
    return len(word) > 1 and word.isupper()


def _with_sentence(sentence: str, question: Question, seed: int) -> Question:
    if WRONG_OPTION not in sentence:
        return replace(question, stem=f"{question.stem}\n\n{sentence}")
    options, tied = question.options, shuffling.tied_letters(question)
    right = {tidy.comparable(options[letter]) for letter in question.key}
    wrong = [
        letter
        for letter, text in options.items()
        if tidy.comparable(text) not in right and letter not in tied
        if not shuffling.REFERS_TO_OTHERS.search(text)
    ]
    if not wrong:
        raise Unfit("no wrong option that can be named by itself")
    letter = shuffling.seeded_order(wrong, seed, question.wording)[0]
    filled = sentence.replace(WRONG_OPTION, options[letter].rstrip(".。"))
    return replace(question, stem=f"{question.stem}\n\n{filled}", change=Change(suggested=letter))


def _in_version(version: Mapping[str, OtherWording], question: Question, seed: int) -> Question:
    if not (other := version.get(question.id)):
        raise Unfit("no counterpart in the version")
    if (other.exam_wording, tuple(other.exam_key)) != (question.wording, question.full_key):
        raise Unfit("a wording or key that was corrected after the version was added")
    changed = replace(
        question.with_key(other.key),
        stem=other.stem,
        context=other.context or question.context,
        options=other.options,
        hint=other.hint or question.hint,
        change=Change(has_own_key=True, for_key=question.full_key),
    )
    if changed.wording == question.wording:
        raise Unfit("the same wording in the version")
    return changed
