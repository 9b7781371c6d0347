"""The blanks that most papers have. Study files hold their names, so those never change."""

import re
from collections.abc import Mapping

from benchkit.manuscript import document
from benchkit.store import manuscript_choices

TITLE = "title"
ACCESS, DATES = manuscript_choices.ACCESS, manuscript_choices.DATES
REVIEWERS = "the reviewers' training and role"
# They are as well written in Word, and the title has a default.
OPTIONAL = (TITLE, "background", "conclusions", "introduction", "discussion")

_EXAMPLES = {  # by the start of the name
    "name, source": "the 2024 self-assessment examination of a national society, in English",
    "licence": "with the society's written permission",
    "whether and since when": "The questions have not been published",
    ACCESS: "through the provider's API",
    DATES: "in March 2025",
    "training cut-offs": "not disclosed",
    "who obtained": "one author obtained them with a zero-shot prompt and default settings",
    "why some models": "they were trials of the prompt",
    REVIEWERS: "board-certified gastroenterologists",
    "what the version": "a translation into Persian by two bilingual physicians",
    "the training of those": "board-certified gastroenterologists",
    "ethical approval": "No patient data were used, so no approval was needed.",
    "funding": "None.",
    "competing interests": "None declared.",
    "who the examinees": "9,000 final-year students who sat it in 2022",
    "whether anybody": "No author had seen them by then",
    "whether and where": "The responses can be had from the authors; the questions cannot.",
    "registration": "The study was not registered.",
}


def example(name: str) -> str:
    return next((text for start, text in _EXAMPLES.items() if name.startswith(start)), "")


def filled(text: str, typed: Mapping[str, str]) -> str:
    """With what the authors typed. Their full stop is dropped where the sentence has more."""
    for name, words in typed.items():
        mark = document.blank(name)
        words = words if name in OPTIONAL else " ".join(words.split())
        goes_on = re.escape(mark) + ("" if name == ACCESS else "(?=[.,;)]| [a-z(])")
        text = re.sub(goes_on, words.rstrip(".").replace("\\", r"\\"), text)
        text = text.replace(mark, words)
    return text
