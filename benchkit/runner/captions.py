"""Whether a model's description of an image can stand in for it."""

import re

from benchkit.reading import after_thinking
from benchkit.types import Reply

TRIES = 3

_REFUSAL = re.compile(
    r"\bI(?:[’']m)? (?:\w+ ){0,2}?(?:sorry|apologi[sz]e|afraid|can ?not|can[’']t|unable"
    r"|not able|won[’']t|do not|don[’']t|not a (?:doctor|physician|medical))"
    r"|\bno image\b|\bas an AI\b|\b(?:consult|contact|ask|see) (?:a|an|your)\b"
    r"|\b(?:if you|please|feel free|let me know)\b",
    re.IGNORECASE,
)


def description(reply: Reply) -> str:
    """The reply without its reasoning. Empty where it is a refusal; a disclaimer is none."""
    text = after_thinking(reply.text).strip()
    if reply.stop_reason in ("refused", "filtered"):
        return ""
    sentences = re.split(r"(?<=[.!?])\s+|\n+|,? but (?!I can[’'n])|; ", text)
    rest = [sentence for sentence in sentences if not _REFUSAL.search(sentence)]
    return text if len(rest) == len(sentences) or len(" ".join(rest).split()) >= 6 else ""
