"""The requests that a run sends."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from benchkit.core import shuffling
from benchkit.core.records import Image, Message, Pdf, Question, Request
from benchkit.core.settings import Overrides, Sampling, Settings, values_of
from benchkit.core.text import tokens
from benchkit.tasks.kinds import KINDS
from benchkit.tasks.prompts.library import QUESTION

CAPTION_INSTRUCTION = (
    "Describe what each attached image shows, for a physician who cannot see it. Report the kind "
    "of image, its labels and values, and all findings."
)
_IMAGE_NOTES = {
    "image": "The images that belong to this question are attached.",
    "caption": "In place of this question's images, your own description follows the options.",
    "hint": "In place of this question's images, a short description follows the options.",
}


class Attached(NamedTuple):
    """Reference documents, ready to be sent."""

    names: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    pdfs: tuple[Pdf, ...] = ()


NO_DOCS = Attached()


def answer_request(
    question: Question,
    settings: Settings,
    repeat: int = 1,
    images: tuple[Image, ...] = (),
    model_caption: str = "",
    attempt: int = 0,
    documents: Attached = NO_DOCS,
) -> Request:
    """Instruction, then question, then options. Of the key it tells only if it needs several."""
    attached = images if settings.condition == "image" else ()
    description = {"caption": model_caption, "hint": question.hint}.get(settings.condition, "")
    several = question.needs_several
    before, _, after = settings.instruction.partition(QUESTION)
    parts = [
        *_references(documents),
        before.strip(),
        _IMAGE_NOTES[settings.condition] if attached or description else "",
        *_question_parts(question, settings),
        description and f"Description of the images: {description}",
        "More than one option is right. Choose all that are." if several else "",
        after.strip(),
        _format_note(settings, several) if settings.output != "text" else "",
    ]
    text = "\n\n".join(filter(None, parts))
    schema = _schema(question, settings, several) if settings.output == "structured" else None
    standing = [turn.content for turn in question.conversation if turn.role == "system"]
    system = "\n\n".join(filter(None, [settings.system, *standing]))
    earlier = tuple(turn for turn in question.conversation if turn.role != "system")
    request = _request(text, system, attached, schema, settings, repeat, attempt, earlier)
    tool = KINDS[question.kind].tool if settings.tool_calls else None
    return replace(_with_documents(request, documents), tool=tool.declaration if tool else None)


def batch_request(
    questions: Sequence[Question],
    settings: Settings,
    repeat: int = 1,
    documents: Attached = NO_DOCS,
) -> Request:
    """Many questions, numbered from 1, to be answered in one table."""
    instruction = (
        f"Answer all {len(questions)} questions above in one table with two columns, Question and "
        "Answer. Give each question one row, with its number and the letter of your choice."
    )
    if any(question.needs_several for question in questions):
        instruction += (
            " A question may have several right options: then give all their letters, with commas."
        )
    parts = [
        *_references(documents),
        settings.instruction.replace(QUESTION, "").strip(),
        *(
            f"Question {number}\n" + "\n".join(filter(None, _question_parts(question, settings)))
            for number, question in enumerate(questions, start=1)
        ),
        instruction,
    ]
    text = "\n\n".join(filter(None, parts))
    request = _request(text, settings.system, (), None, settings, repeat, 0)
    return _with_documents(request, documents)


def _with_documents(request: Request, documents: Attached) -> Request:
    """For a request whose text starts with its references."""
    shared = sum(len(f"{part}\n\n") for part in _references(documents))
    return replace(request, pdfs=documents.pdfs, shared_length=shared)


def _question_parts(question: Question, settings: Settings) -> list[str]:
    options = (
        f"{letter}. {text}" if settings.letters else f"- {text}"
        for letter, text in question.options.items()
    )
    return ["" if question.conversation else question.context, question.stem, "\n".join(options)]


def _references(documents: Attached) -> list[str]:
    """The prompt's parts for the documents. As with images, file names are left out."""
    texts = [f"<reference>\n{text}\n</reference>" for text in documents.texts]
    where = (
        "attached"
        if documents.pdfs and not texts
        else "above"
        if not documents.pdfs
        else "attached and above"
    )
    return [*texts, f"You may draw on the reference documents {where}."] if documents.names else []


def all_requests(
    question: Question, settings: Settings, images: tuple[Image, ...], documents: Attached = NO_DOCS
) -> list[Request]:
    """The first repeat's requests in order, for a preview: a description is not yet known."""
    shown = shuffling.as_shown(question, shuffling.order(question, settings.shuffle, 1))
    if settings.condition == "caption" and images:
        placeholder = "[the model's reply to the first request]"
        return [
            caption_request(settings, 1, images),
            answer_request(shown, settings, 1, (), placeholder, documents=documents),
        ]
    return [answer_request(shown, settings, 1, images, documents=documents)]


def caption_request(
    settings: Settings, repeat: int, images: tuple[Image, ...], attempt: int = 0
) -> Request:
    """Ask for a description, without question or system message, so that it is no answer."""
    return _request(CAPTION_INSTRUCTION, "", images, None, settings, repeat, attempt)


def _request(
    text: str,
    system: str,
    images: tuple[Image, ...],
    schema: dict[str, Any] | None,
    settings: Settings,
    repeat: int,
    attempt: int,
    earlier: tuple[Message, ...] = (),
) -> Request:
    # Under one seed, repeats and further attempts would be copies.
    seed = None if settings.seed is None else (settings.seed + repeat - 1 + 1000 * attempt) % 2**31
    limit = settings.max_tokens
    if limit and settings.plus_input:
        limit += tokens("".join([system, *(turn.content for turn in earlier), text]))
    sampling: dict[str, Any] = values_of(settings, Sampling, Overrides) | {"seed": seed}
    return Request(text, images, schema, limit, system, earlier=earlier, **sampling)


def _asks_confidence(settings: Settings) -> bool:
    return "your confidence" in settings.instruction.casefold()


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
