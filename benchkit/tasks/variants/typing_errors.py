"""Seeded typing errors that leave a stem's meaning as it is."""

import re
from collections.abc import Iterator

from benchkit.core import shuffling

ONE_IN = 5  # of the words that may be mistyped
# A word of at least five Latin letters that stands free: not B12, mg/dL or anti-HCV. The shorter
# ones, which are all spared, include most negations, units and numbers of any language.
_WORD = re.compile(r"(?<![\w/^'’-])[A-Za-zÀ-ÖØ-öø-ÿ][a-zß-öø-ÿ]{4,}(?![\w/^-]|['’]t)")
_NUMBERS = (
    r"zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen(?:th)?"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ies|ieth)|(?:hundred|thousand|[mb]illion)\w*"
    r"|first|second|thirds?|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)ths?|twice|thrice"
    r"|halves|quarters?|dozens?|single|double\w?|triple\w?|several|primary|secondary|tertiary"
    r"|cuatro|cinco|siete|nueve|veinte|treinta|quatro|vinte|trinta|trois|quatre|vingt|trente"
    r"|sieben|zwölf|zwanzig|quattro|cinque|sette|dieci|(?:prim[ei]i?r|segund|terce[i]?r)[oa]?"
)
_UNITS = (
    r"\w*(?:grams?|gramos?|grammes?|lit(?:er|re|ro)s?|met(?:er|re|ro)s?|moles?|osmoles?|curies?"
    r"|equivalents?|volts?|seconds?|calories?)|minut\w+|hours?|hourly|daily|nightly|weeks?|weekly"
    r"|months?|monthly|years?|yearly|annual\w*|decades?|pounds?|ounces?|inches|units?|percent\w*"
    r"|degrees?|celsius|fahrenheit|joules?|hertz|beats|breaths|drops|cells|packs?|times|mercury"
    r"|horas?|semanas?|meses|heures?|jours?|semaines?|stunden?|wochen?|monaten?|jahren?|giorni"
)
_NEGATIONS = (
    r"no|not|nor|non\w*|never|neither|nothing|nobody|nowhere|cannot|without|except\w*|exclu\w+"
    r"|den(?:y|ies|ied|ying)|negativ\w+|positiv\w+|absen\w+|lack\w*|least|false|wrong|hardly|rarely"
    r"|scarcely|barely|seldom|fail\w*|refus\w+|declin\w+|neither|ruled|contra\w+|(?:ab)?normal\w*"
    r"|un\w+|dis(?:continu|prov|agree)\w+|\w+less(?:ly|ness)?|\w+free|anti\w+"
    r"|a(?:febrile|symptomatic|typical|traumatic|nicteric|calculous|septic|vascular|nuri\w+)"
    r"|i(?:rre|lle|m(?:mob|matur|po|pro|pal))\w+|in(?:correct|appropriate|consistent|sufficient"
    r"|adequate|active|complete|ability|toler|effective|significant|conclusive|competen|contin"
    r"|fertil|frequent|audible|visible|direct|voluntar|operable|curable|accurate|dependent)\w*"
    r"|ning[uú]n\w*|nunca|niega|tampoco|ausen\w+|salvo|menos|fals[ao]s?|nenhum\w*|exceto|aucun\w*"
    r"|jamais|fausses?|nicht\w*|kein\w*|weder|au(?:ss|ß)er|falsch\w*|senza|nessun\w*|tranne"
)
_SPARED = re.compile(f"{_NUMBERS}|{_UNITS}|{_NEGATIONS}", re.IGNORECASE)
# Whatever follows a number may be its unit.
_AFTER_A_NUMBER = re.compile(rf"(?:\d|\b(?:{_NUMBERS}|per)) ?$", re.IGNORECASE)
# One letter tells each of these from its opposite.
_PREFIX = re.compile(r"hyper|hypo|inter|intra|extra|micro|macro|brady|tachy|a[bd]|[ae]ff|.", re.I)


def add(text: str, seed: int) -> str:
    """The text as it is, where no word may be mistyped."""
    words = {str(word.start()): word for word in _WORD.finditer(text) if _may_be_mistyped(word)}
    chosen = shuffling.seeded_order(words, seed, text)[: -(-len(words) // ONE_IN)]
    mistyped = text
    for at in sorted(chosen, key=int, reverse=True):
        word = words[at]
        slip = shuffling.seeded_order(_slips(word[0]), seed, text, at)[0]
        mistyped = mistyped[: word.start()] + slip + mistyped[word.end() :]
    return mistyped


def _may_be_mistyped(word: re.Match[str]) -> bool:
    before = word.string[max(word.start() - 20, 0) : word.start()]
    is_spared = _SPARED.fullmatch(word[0]) or _AFTER_A_NUMBER.search(before)
    return not is_spared and any(_slips(word[0]))


def _slips(word: str) -> Iterator[str]:
    """The first and the last letter stay, so that the word can still be read."""
    prefix = _PREFIX.match(word)
    for at in range(prefix.end() if prefix else 1, len(word) - 1):
        start, letter, rest = word[:at], word[at], word[at + 1 :]
        slips = [start + rest, start + 2 * letter + rest]
        if len(rest) > 1 and rest[0] != letter:
            slips.append(start + rest[0] + letter + rest[1:])
        yield from (slip for slip in slips if not _SPARED.fullmatch(slip))
