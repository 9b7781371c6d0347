"""A kind's prompts together with the user's own, and the settings that a prompt comes to."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from benchkit.core.errors import BenchkitError
from benchkit.core.settings import Settings
from benchkit.tasks.kinds import KINDS
from benchkit.tasks.task_kind import Prompt, TaskKind

QUESTION = "{question}"  # where a prompt has it, the question goes there and not at the end


def library(kind: TaskKind, own: Mapping[str, str]) -> dict[str, Prompt]:
    # The user's own win, so that a later release's new prompt cannot replace one of them.
    own_prompts = {name: Prompt(f"Your own: {name}", text) for name, text in own.items()}
    return {**kind.prompts, **own_prompts}


def settings(
    known: Mapping[str, Prompt], name: str | None, specialty: str, **others: Any
) -> Settings:
    """The settings of a run with this prompt, or the first. Empty `others` change nothing."""
    name = name or next(iter(known))
    if name not in known and others.get("instruction") is None:
        raise BenchkitError(f"There is no prompt “{name}”. Choose from: {', '.join(known)}.")
    prompt = known.get(name, Prompt("", ""))
    text = prompt.text.replace("{specialty}", specialty.strip() or "medicine")
    given = {
        field: value
        for field, value in others.items()
        if value not in (None, "") or (field, value) == ("instruction", "")
    }
    return replace(Settings(name, text), **{**prompt.changes, **given})


def check_own(name: str, text: str) -> None:
    # Designs and scripts may already have own prompts that are named as those for open answers.
    taken = {each for kind in KINDS.values() if not kind.has_criteria for each in kind.prompts}
    if not name or name.casefold() in taken:
        raise BenchkitError("Give the prompt a name of its own, such as: my wording")
    if not text:
        raise BenchkitError(f"The prompt “{name}” is empty. Type its instruction.")
    for blank in re.findall(r"(?<!\\boxed)\{[^\W\d]{2,}\}", text):
        if blank not in ("{specialty}", QUESTION):
            raise BenchkitError(
                f"The prompt has {blank}, which would be sent as it stands. benchkit fills in "
                f"only {{specialty}} and {QUESTION}, which is the question with its options."
            )
    if text.count(QUESTION) > 1:
        raise BenchkitError(f"The prompt has {QUESTION} more than once. Keep one.")
