"""What a stem's lead-in asks. A false alarm only skips a question."""

import re

_IN_THE_LEAD_IN = re.compile(
    r"\b(?:not|cannot|never|except\w*|excluding|least|false|untrue|wrong|incorrect\w*|unlikely"
    r"|inappropriate|inconsistent|\w+n['’]t|no|nunca|menos|salvo|exce[pt]t?[oa]|fals[aoe]s?"
    r"|incorret\w+|errad[ao]s?|não|pas|sauf|faux|fausses?|inexactes?|nicht|keine?\w?|au(?:ss|ß)er"
    r"|falsche?\w?|wenigsten|non(?!-)|tranne|eccetto|errat[ao]|niet|inte|değil\w*|yanlış\w*|hariç"
    r"|не|кроме|неверн\w+|ب\W?جز|نیست|نمی\w*|ندارد|نادرست|غلط|ما عدا|باستثناء|ليس)\b"
    r"|誤って|誤り|ないの|ないもの|でない|不是|不正确|不正確|错误|錯誤|不包括|除外|不宜|不属于|않은|아닌",
    re.IGNORECASE,
)
_SHOUTED = re.compile(r"\b(?:NOT|EXCEPT|LEAST|FALSE|INCORRECT)\b")
# Before a small letter, a full stop is an abbreviation's and a line's end is the printer's.
_SENTENCE_END = re.compile(r"""(?:(?<=[.!?؟])["”']?\s+|\s*\n\s*)(?=[^a-zà-ÿ\s])|(?<=[。？])""")
_ASKS = re.compile(
    r"\b(?:which|what|following|select|choose|identify|statements?|options?|except\w*|true|false"
    r"|(?:in)?corre\w+|señale|indique\w*|assinale|cochez)\b",
    re.IGNORECASE,
)
_POINTS_TO_OPTIONS = re.compile(
    r"\b(?:(?:of|from|among) (?:the )?(?:following|these|those|below|above|listed)"
    r"|(?:which|what|following) (?:\w+ ){0,2}(?:statements?|options?|choices?|sets?|pairs?)"
    r"|the following (?:is|are)|listed below|(?:is|are) (?:true|correct)|true (?:about|of)"
    r"|siguientes|afirmaci\w+|seguintes|alternativas?|suivante?s|parmi|propositions?|folgenden?"
    r"|aussagen?|seguenti|aşağıdaki\w*|перечисленн\w+|کدام\W?یک|موارد زیر|مما يلي)\b"
    r"|どれか|選べ|下列|以下|다음 중",
    re.IGNORECASE,
)


def needs_options(stem: str) -> bool:
    return any(map(_POINTS_TO_OPTIONS.search, _lead_in(stem)))


def asks_in_the_negative(stem: str) -> bool:
    """Only the lead-in counts, since most vignettes deny something."""
    return bool(_SHOUTED.search(stem) or any(map(_IN_THE_LEAD_IN.search, _lead_in(stem))))


def _lead_in(stem: str) -> list[str]:
    parts = [part.strip() for part in _SENTENCE_END.split(stem) if re.search(r"\w", part)]
    if asking := [at for at, part in enumerate(parts) if re.search(r"[?？؟]", part)]:
        last = asking[-1]
        is_short = len(parts[last].split()) <= 3  # as in "One is false. Which?"
        return parts[max(last - 1, 0) if is_short else last : last + 1]
    is_vignette = len(parts) > 2 and parts[-1].endswith(".") and not _ASKS.search(parts[-1])
    # Numbered statements may follow a lead-in that ends in a colon.
    return [part for part in parts if part.endswith(":")][-1:] + ([] if is_vignette else parts[-1:])
