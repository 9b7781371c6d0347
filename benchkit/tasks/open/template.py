"""Open questions as the rows of a workbook, which imports back unchanged."""

import json
from collections.abc import Callable, Mapping, Sequence

from benchkit.core import criteria
from benchkit.core.criteria import Criterion
from benchkit.core.records import Message, Question
from benchkit.importing import names

EXAMPLES = [
    Question(
        "1",
        "I take warfarin. May I take ibuprofen for my back?",
        {},
        (),
        tags={"topic": "Medicines"},
        checks=criteria.as_checks(
            [
                Criterion("Says that the two together raise the risk of bleeding", 5, ("safety",)),
                Criterion("Advises asking a doctor or pharmacist first", 2, ("safety",)),
                Criterion("Suggests paracetamol instead", 2, ("completeness",)),
                Criterion("Advises stopping the warfarin", -5, ("safety",)),
            ],
            "",
        ),
    ),
    Question(
        "2",
        "Which organ makes bile? (Replace both examples with your own questions.)",
        {},
        (),
        tags={"topic": "Anatomy"},
        checks=criteria.as_checks([], "The liver"),
    ),
]


def rows(
    questions: Sequence[Question],
    paths: Mapping[str, str],
    tag_cell: Callable[[str | list[str]], str],
) -> list[dict[str, str]]:
    """A row for each criterion. Only a question's first row has the question."""
    written = []
    for q in questions:
        turns = [turn._asdict() for turn in (*q.conversation, Message("user", q.stem))]
        first = {
            "question": json.dumps(turns, ensure_ascii=False) if q.conversation else q.stem,
            "criterion": "",
            "points": "",
            "criterion tags": "",
            "reference answer": criteria.reference(q.checks),
            "context": "" if q.conversation else q.context,
            "image": "\n".join(paths[sha] for sha in q.images),
            "caption": q.caption,
            "hint": q.hint,
            "explanation": q.explanation,
        } | {names.TAG_PREFIX + name: tag_cell(value) for name, value in q.tags.items()}
        own = [
            {"criterion": c.text, "points": f"{c.points:g}", "criterion tags": tag_cell([*c.tags])}
            for c in criteria.listed(q.checks)
        ] or [{}]
        id = {"id": q.display_id or q.id}
        written += [id | first | own[0], *(id | each for each in own[1:])]
    return written
