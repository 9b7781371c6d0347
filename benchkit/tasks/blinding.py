"""Keep from reviewers and judges which model wrote a reply."""

import re

from benchkit.core import criteria
from benchkit.core.records import Question
from benchkit.store import Database, runs

_FAMILIES = (
    r"\b(?:Chat ?GPT|Claude(?! Bernard)|Gemini|(?:Med)?Gemma|Llama|Mistral|Qwen|DeepSeek|Grok"
    r"|Copilot"
    r"|SmolLM|OpenAI|Anthropic|Hugging Face|(?<= by )(?:Google|Meta|Alibaba|Microsoft))\b"
)
_ONLY_A_MODEL = re.compile(
    r"GPT|Qwen|DeepSeek|SmolLM|MedGemma|OpenAI|Anthropic|Hugging Face|[a-z]{3}[ :-]?\d", re.I
)
_INTRODUCES = re.compile(
    r"(?:\bI am|\bI['’]m|\bAs|(?i:\b(?:my name is|(?:model|assistant),? (?:called|named))|"
    r"\b(?:made|built|created|developed|trained) by)) [*\"“]*$"
)
_DESCRIBES = re.compile(r"\**(?:,? (?:an?|your) (?:AI|(?:large )?language model)\b| here[,.!:])")


def model_names(db: Database) -> re.Pattern[str]:
    names = {
        name
        for run in runs.all_runs(db)
        for name in (run.name, run.model.short_name)
        if (len(name) > 3 and not name.islower())
        or re.search(r"[a-z].*\d", name)  # not plain words
    }
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?i:{either})(?!\w)|{_FAMILIES}" if names else _FAMILIES)


def masked(reply: str, names: re.Pattern[str], question: Question) -> str:
    asked = " ".join([question.context, question.stem, *question.options.values()]).lower()
    return names.sub(lambda name: name[0] if name[0].lower() in asked else "[model]", reply)


def masked_open_answer(reply: str, names: re.Pattern[str], question: Question) -> str:
    """Any word may earn a point here, so one like “Physician”, “PaLM” or “O1” stays, unless the
    reply gives it as its own name.
    """
    asked = [question.context, question.stem, criteria.reference(question.checks)]
    needed = " ".join([*asked, *(each.text for each in criteria.listed(question.checks))]).lower()

    def mask(name: re.Match[str]) -> str:
        before = reply[max(name.start() - 40, 0) : name.start()]
        is_own = _INTRODUCES.search(before) or _DESCRIBES.match(reply, name.end())
        is_a_model = _ONLY_A_MODEL.search(name[0]) and name[0].lower() not in needed
        return "[model]" if is_own or is_a_model else name[0]

    return names.sub(mask, reply)
