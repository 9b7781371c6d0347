"""Keep from reviewers and judges which model wrote a reply."""

import re

from benchkit.core.records import Question
from benchkit.store import Database, runs

_FAMILIES = (
    r"\b(?:Chat ?GPT|Claude(?! Bernard)|Gemini|(?:Med)?Gemma|Llama|Mistral|Qwen|DeepSeek|Grok"
    r"|Copilot"
    r"|SmolLM|OpenAI|Anthropic|Hugging Face|(?<= by )(?:Google|Meta|Alibaba|Microsoft))\b"
)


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
