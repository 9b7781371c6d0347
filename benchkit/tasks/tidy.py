"""Take from a reply what is no part of its answer: reasoning, markup, and the options echoed."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

_TAG = r"(?:think|thinking|thought|reasoning)"
_OPENS = re.compile(rf"<{_TAG}>|\[THINK\]|<unused94>", re.IGNORECASE)
_CLOSES = re.compile(rf"</{_TAG}>|\[/THINK\]|<unused95>", re.IGNORECASE)
_BOXED = re.compile(
    r"\\boxed ?\{((?:[^{}]|\{[^{}]{0,300}\}){1,300})\}|<answer>([^<]{1,300})</answer>"
)
_LATEX = re.compile(r"\\(?:text(?:bf|it)?|math(?:bf|rm))|\\[()\[\] ]|</?(?:b|strong|em|i|p|u)>")
_END_TOKEN = re.compile(r"(?:</s>|<eos>|<end_of_turn>|<\|\w{1,20}\|>)\s*$")
_UNDERLINE = re.compile(r"(?<!\w)_+|(?<!_)_+(?!\w)")
_WIDE = re.compile("[\uff01-\uff9f\u3000\xa0\u202f]+")
_CITATION = re.compile(r"(?<=[.\]])\[\d+(?:-\d+)?\]")
_BOLD = re.compile(r"\*\*([^*\n]{1,500})\*\*")
_REFERENCES = re.compile(r"\n[# ]*Referenc[ei]a?s:?(?:\n{1,2}\[?\d{1,3}[.\]] .*)+")
_LIST = re.compile(r"""\[\s*(['"])[A-Za-z]\1(?: ?,\s*\1[A-Za-z]\1){0,25}\s*\]""")
LISTED = re.compile(r"^[ >•#-]{0,5}(?:option )?\(?([a-z]|\d\d?)[.):] ?(.*)", re.M | re.I)


def after_thinking(text: str) -> str:
    """What follows the reasoning, and nothing where the reasoning never ends."""
    if "<" not in text and "[" not in text:
        return text
    text = _CLOSES.split(text)[-1]
    return "" if _OPENS.search(text) else text


def plain(text: str) -> str:
    """The text without markup.

    Its lower case has the same length. Each step is skipped where it can be, for speed.
    """
    if not text.isascii():
        # Only full- and half-width forms are folded: NFKC at large would make 10² and 102 alike.
        text = _WIDE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = text.replace("İ", "I").replace("\u200b", "").replace("\ufeff", "")
    if "\\" in text or "<" in text:
        text = _END_TOKEN.sub("", _LATEX.sub("", text))
    if "_" in text:
        text = _UNDERLINE.sub("", text)
    if "[" in text:
        text = _CITATION.sub("", text)
    for char in "*`${}\r":
        text = text.replace(char, "")
    if "  " in text or "\t" in text:
        text = re.sub(r"[ \t]+", " ", text)
    return text.replace(" \n", "\n").strip()


def in_bold(text: str) -> list[str]:
    return [plain(span) for span in _BOLD.findall(text)]


def unboxed(text: str) -> str:
    """A box or an <answer> tag announces the answer as the word does."""
    if "\\boxed" not in text and "<answer>" not in text:
        return text
    return _BOXED.sub(lambda match: f" answer: {match[1] or match[2]} ", text)


def unlisted(text: str) -> str:
    """The text with each list of quoted letters, such as ['b', 'd'], as b, d."""
    if "[" not in text:
        return text
    text = re.sub(r"^(?:json|python)\n(?=\[)", "", text)  # what is left of a code fence
    return _LIST.sub(lambda match: ", ".join(re.findall("[A-Za-z]", match[0])), text)


def without_references(text: str) -> str:
    """The text without its numbered list of sources, whose titles say nothing of the choice."""
    return _REFERENCES.sub("", text) if "eferenc" in text else text


def comparable(option: str) -> str:
    return " ".join(plain(option).lower().split()).rstrip(".。")


def without_echo(text: str, texts: Mapping[str, str]) -> str:
    """The text without each list of all the options."""
    if text.count("\n") + 1 < len(texts):
        return text
    option_texts, echoes, matched, start, last = list(texts.values()), [], 0, 0, 0
    for line in LISTED.finditer(text):
        line_text = line[2].lower().strip().rstrip(".")
        if line_text != option_texts[matched] or (matched and text[last : line.start()].strip()):
            matched = 0
        if line_text == option_texts[matched]:
            start, matched = start if matched else line.start(), matched + 1
        last = line.end()
        if matched == len(option_texts):
            echoes.append((start, last))
            matched = 0
    edges = [0, *(edge for span in echoes for edge in span), len(text)]
    return "…".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def json_object(text: str) -> dict[str, Any] | None:
    """The object that the whole reply is, with its names in lower case."""
    text = text.strip().strip("`").removeprefix("json").strip()
    try:
        value = json.loads(text, strict=False) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return {name.lower(): item for name, item in value.items()} if value else None


def has_words(text: str, quote: str) -> bool:
    """Whether a quote has words, and they stand so in the text. Case and punctuation may differ."""
    return bool(_words(quote).strip()) and _words(quote) in _words(text)


def _words(text: str) -> str:
    # Each sign of a script without spaces is a word of its own.
    words = re.findall(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]+", plain(text).lower())
    return f" {' '.join(words)} "
