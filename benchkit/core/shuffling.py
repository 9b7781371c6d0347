"""Show a question's options in another order, and map what was chosen back to the exam's letters.

No option's text is rewritten. One that depends on positions stays where it is, with those that it
names; so a false alarm shuffles less, and never changes a meaning.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from benchkit.core.key_text import EITHER
from benchkit.core.records import Question
from benchkit.core.text import LETTERED_NAME, SPECIES

REFERS_TO_OTHERS = re.compile(
    r"^\W*(?:all|none|both|neither|either|any|tod[ao]s|ambas|ambos|ninguna|ninguno|nenhuma|aucune"
    r"|toutes|alle|keine|tutte|nessuna|hepsi|hiçbiri)(?: (?:are|is|son|es|são|sont|sind)\b.*)?\W*$"
    r"|\b(?:all|none|both|neither|either|any|each|one|two)(?: (?:of|the|are|is|\w+ of)){0,3}"
    r" (?:above|below|these|those|them|following|foregoing|preceding|previous|others?|listed"
    r"|mentioned|options?|answers?|choices?|statements?)\b"
    r"|\b(?:above|below)(?:\W*$|[- ](?:mentioned|listed|options?|answers?|are|is)\b)"
    r"|\b(?:anteriores|acima|ci-dessus|précédentes|genannten|obigen|precedenti|yukarıdaki\w*)\b"
    r"|\b(?:tod[ao]s|ninguna|nenhuma|aucune|toutes|alle|keine|tutte|nessuna)\b.{0,20}"
    r"\b(?:respuestas|opciones|ellas|alternativas|réponses|propositions|Antworten|Aussagen"
    r"|risposte)\b|вышепереч|перечисленн|以上|上述|上記|همه موارد|هیچ\W?کدام|ما سبق",
    re.IGNORECASE,
)
_OPTION_WORD = (
    r"(?i:options?|answers?|choices?|opci[oó]n(?:es)?|respuestas?|réponses?|alternativas?|both)"
)
_JOIN = r"(?:\W|\b(?i:and|or|nor|but|not|only|y|e|o|et|ou|und|oder|ve)\b)+"
_LIST = re.compile(
    rf"{_OPTION_WORD} \(?[a-z\d]\b(?:{_JOIN}[a-z\d]\b)*|\b[a-h\d](?:{_JOIN}[a-h\d]\b)+"
)
_ARTICLE = rf"A(?! is\b|{_JOIN}[A-Z]\b) [a-z\d]\w"
_CAPITAL = re.compile(rf"(?<![\w°-])(?!{_ARTICLE})([A-Z])(?![\w'’-]|\. (?i:{SPECIES}))")
_NAME = re.compile(rf"{LETTERED_NAME} [A-Z]\b", re.IGNORECASE)


def seeded_order(items: Iterable[str], *seed: object) -> list[str]:
    """The items in a seeded order that, unlike `random`'s, no release of Python can change."""
    return sorted(items, key=lambda item: hashlib.sha256(repr((seed, item)).encode()).digest())


def order(question: Question, seed: int | None, repeat: int) -> tuple[str, ...]:
    """The exam's letters in the order of showing: the same for each model, new for each repeat."""
    letters = list(question.options)
    if seed is None:
        return tuple(letters)
    fixed = tied_letters(question)
    # What stands in for a removed option moves as that one would have.
    stand_in = question.change.for_key if question.change and question.change.removed else ()
    # "All of the above" must also keep the same options above it.
    segments: list[list[str]] = [[]]
    for letter, text in question.options.items():
        if REFERS_TO_OTHERS.search(text) and letter not in stand_in:
            segments.append([])
        elif letter not in fixed:
            segments[-1].append(letter)
    moved: dict[str, str] = {}
    for movable in segments:
        moved |= zip(movable, seeded_order(movable, seed, question.id, repeat), strict=True)
    return tuple(moved.get(letter, letter) for letter in letters)


def as_shown(question: Question, order: Sequence[str]) -> Question:
    if tuple(order) == tuple(question.options):
        return question
    return replace(
        question, options=shown_options(question.options, order), key=to_shown(question.key, order)
    )


def shown_options(options: Mapping[str, str], order: Sequence[str]) -> dict[str, str]:
    return {label: options[letter] for label, letter in zip(sorted(order), order, strict=True)}


def to_exam(shown: Iterable[str], order: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        sorted(label if label == EITHER else order[sorted(order).index(label)] for label in shown)
    )


def to_shown(letters: Iterable[str], order: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(k if k == EITHER else sorted(order)[order.index(k)] for k in letters))


def tied_letters(question: Question) -> set[str]:
    """Options that name others, those that they name, and those that the stem names."""
    letters = list(question.options)
    by_label = {str(number): letter for number, letter in enumerate(letters, start=1)}
    by_label |= {label: letter for letter in letters for label in (letter, letter.lower())}
    in_stem = re.findall(rf"{_OPTION_WORD} \(?([A-Z]\b(?:{_JOIN}[A-Z]\b)*)", question.stem)
    fixed = set(re.findall(r"\b[A-Z]\b", " ".join(in_stem)))
    for letter, text in question.options.items():
        labels = _CAPITAL.findall(_NAME.sub("", text))
        for listed in _LIST.findall(re.sub(r"\d+\.\d+", "", text)):
            labels += re.findall(r"\b\w\b", listed)
        if named := {by_label[label] for label in labels if label in by_label}:
            fixed |= {letter, *named}
        if re.fullmatch(r"[A-H]{2,}", text) and set(text) <= set(letters):  # as in "AC"
            fixed |= {letter, *text}
    return fixed
