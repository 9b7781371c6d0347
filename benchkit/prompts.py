"""A question and a run's settings become a request."""

from typing import Any

from benchkit.types import BenchkitError, Image, Question, Request, Settings

DEFAULT = "specialist"
PROMPTS = {
    "specialist": (
        "You are an experienced specialist in {specialty}, sitting a board examination. Weigh "
        "each option of the question below, say which you choose and why, and rate your "
        "confidence from 1 to 10."
    ),
    "direct": "Answer this multiple-choice question. Give the letter of your choice and no more.",
    "bare": "",
}

CAPTION_INSTRUCTION = (
    "Describe what each attached image shows, for a physician who cannot see it. Report the kind "
    "of image, its labels and values, and all findings."
)
_GIVEN = {
    "image": "The images that belong to this question are attached.",
    "caption": "In place of this question's images, your own description follows the options.",
    "hint": "In place of this question's images, a short description follows the options.",
}


def instruction(prompt: str, specialty: str) -> str:
    if prompt not in PROMPTS:
        raise BenchkitError(f"There is no prompt “{prompt}”. Choose from: {', '.join(PROMPTS)}.")
    return PROMPTS[prompt].format(specialty=specialty.strip() or "medicine")


def answer_request(
    question: Question,
    settings: Settings,
    repeat: int = 1,
    images: tuple[Image, ...] = (),
    model_caption: str = "",
) -> Request:
    """Instruction, then question, then options. Of the key it tells only if it has many letters."""
    attached = images if settings.condition == "image" else ()
    description = {"caption": model_caption, "hint": question.hint}.get(settings.condition, "")
    several = len(question.key) > 1
    parts = [
        settings.instruction,
        _GIVEN[settings.condition] if attached or description else "",
        question.context,
        question.stem,
        "\n".join(f"{letter}. {text}" for letter, text in question.options.items()),
        description and f"Description of the images: {description}",
        "More than one option is right. Choose all that are." if several else "",
        _format_note(settings, several) if settings.output != "text" else "",
    ]
    schema = _schema(question, settings, several) if settings.output == "structured" else None
    return _request("\n\n".join(filter(None, parts)), attached, schema, settings, repeat)


def caption_request(
    settings: Settings, repeat: int, images: tuple[Image, ...], attempt: int = 0
) -> Request:
    """Without the question, so that the description cannot be an answer in disguise."""
    # A further attempt under the same seed would only bring the same refusal.
    return _request(CAPTION_INSTRUCTION, images, None, settings, repeat + 1000 * attempt)


def _request(
    text: str,
    images: tuple[Image, ...],
    schema: dict[str, Any] | None,
    settings: Settings,
    repeat: int,
) -> Request:
    # Under one seed, repeats would be copies.
    seed = None if settings.seed is None else settings.seed + repeat - 1
    return Request(text, images, schema, settings.temperature, settings.max_tokens, seed)


def _asks_confidence(settings: Settings) -> bool:
    return settings.prompt == "specialist"


def _format_note(settings: Settings, several: bool) -> str:
    fields = [
        '"reasoning" (your reasoning, in brief)',
        f'"answer" ({"a list of the chosen letters" if several else "the chosen letter"})',
    ]
    if _asks_confidence(settings):
        fields.append('"confidence" (a whole number from 1 to 10)')
    return f"Reply with one JSON object and nothing else, with the fields {', '.join(fields)}."


def _schema(question: Question, settings: Settings, several: bool) -> dict[str, Any]:
    letter = {"type": "string", "enum": list(question.options)}
    properties: dict[str, Any] = {
        "reasoning": {"type": "string"},  # first, so that the model reasons before it chooses
        "answer": {"type": "array", "items": letter} if several else letter,
    }
    if _asks_confidence(settings):
        properties["confidence"] = {"type": "integer", "enum": list(range(1, 11))}
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
