"""Whether a model's description of an image can stand in for it."""

import re

from benchkit.types import Reply

TRIES = 3

_REFUSAL = re.compile(
    r"\b(?:can ?not|can[’']t|unable to|not able to|won[’']t|do(?: not|n[’']t) have the \w+ to)\s+"
    r"(?:\w+ ){0,3}?(?:help|assist|see|view|describe|interpret|analy[sz]e|provide|process|comply)",
    re.IGNORECASE,
)
_CONTINUES = re.compile(r"\b(?:shows?|depicts?|displays?|demonstrates?|there (?:is|are))\b", re.I)


def is_usable(reply: Reply) -> bool:
    """A disclaimer before a description is no refusal."""
    text = reply.text.strip()
    if not text or reply.stop_reason in ("refused", "filtered"):
        return False
    refusal = _REFUSAL.search(text[:300])
    return not refusal or bool(_CONTINUES.search(text) and len(text) > 150)
