"""What a reviewer is shown.

A blind card holds nothing of the model or of other readers; and nothing of the key, unless it is
for a rubric that shows the key.
"""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from benchkit.core import images, key_text, shuffling
from benchkit.core.records import Question, Response
from benchkit.review import marking, queues, rubrics, setup, variant_checks
from benchkit.review.queues import Queue
from benchkit.store import Database, replies, runs
from benchkit.store.exam import exams, image_pieces
from benchkit.store.review import identical, labels, machine_readings
from benchkit.tasks import blinding, checking
from benchkit.tasks.kinds import KINDS

LONGEST_EDGE = 2000  # pixels
_NO_OPTION = {"none": "no option", "outside": "outside the options", "unusable": "unusable"}
_NO_OPTION |= {"wrong": "incorrect", "several": "several options"}
_NO_OPTION |= {"passed": "passes", "failed": "fails", "open": "an open answer"}
_OUTCOMES = {"correct": "Correct", "incorrect": "Incorrect", "2op": "2OP", "eop": "EOP"}
_OUTCOMES |= {"nop": "NOP", "error": "NoA", "pending": "Awaiting review", "open": "Open answer"}
_SCORED = {
    "correct": "correct",
    "incorrect": "wrong",
    "2op": "wrong, since it chose several options",
    "eop": "wrong, since its answer is none of the options",
    "nop": "choosing no option",
    "error": "unusable",
    "open": "an open answer, which is scored by its criteria",
}
_SETTLED_BY = {
    "structured": "from its structured field",
    "rules": "as read by the rules",
    "model": "as read by a second model",
    "imported answer": "by the imported answer",
    "imported label": "by the imported label",
    "review": "by its reviewers",
    "adjudication": "by adjudication",
    "correction": "by a correction",
    "group": "as one of a group that was confirmed from a sample",
}
_LABEL_KINDS = {"adjudication": "adjudication", "unblinded": "correction", "group": "group label"}
_REPLY_HEADINGS = {
    "cut_off": "The reply, which was cut off at the length limit",
    "no_row": "The reply to many questions, in which this one's row was not found",
    "two_rows": "The reply to many questions, in which this one has more than one row",
}


def heading(db: Database, queue: Queue) -> dict[str, Any]:
    """What holds for each card of the queue."""
    return {
        "study": db.id,
        "reviewer": queue.reviewer,
        "mode": queue.mode,
        "asksChoice": queue.task != "rating",
        "rubrics": [asdict(rubric) for rubric in rubrics.named(db, queue.rubrics)],
        "showsKey": queues.scope(db, queue).shows_key,
    } | {"variants": variant_checks.heading(), "criteria": marking.heading()}.get(queue.task, {})


def cards(db: Database, queue: Queue, ids: Sequence[str]) -> list[dict[str, Any]]:
    if queue.task == "variants":
        return variant_checks.cards(db, queue, ids)
    if queue.task == "criteria":
        return marking.cards(db, queue, ids, queues.person_id(db, queue.reviewer))
    answered, is_blind = replies.by_id(db, ids), queue.mode != "unblinded"
    # A highlight would lead those whose readings are meant to be independent.
    highlights = queue.task == "all" or (
        queue.task == "waiting" and setup.reviewers_needed(db) == 1
    )
    words = machine_readings.words(db, ids) if highlights else {}
    shows_key = queues.scope(db, queue).shows_key
    scored = labels.scored(db, ids) if shows_key or not is_blind else {}
    if shows_key:  # a reply may have come to wait again since its queue was made
        ids = [id for id in ids if id in scored and scored[id].outcome != "pending"]
    latest = labels.latest(db, ids) if queue.task in ("all", "disagreements") else []
    datasets = {row.dataset for row in scored.values()}
    question_names = {dataset: exams.display_names(db, dataset) for dataset in datasets}
    unlettered = {run.id for run in runs.all_runs(db) if run.settings and not run.settings.letters}
    shared = identical.on_their_cards(db, ids)
    names, built = blinding.model_names(db), []
    for response, question in (answered[id] for id in ids if id in answered):
        shown = shuffling.as_shown(question, response.option_order)
        reply = response.text.strip()
        reply = blinding.masked(reply, names, question) if is_blind else reply
        card = {
            "id": response.id,
            "question": "\n\n".join(filter(None, (shown.context, shown.stem))),
            "options": shown.options,
            "expected": KINDS[question.kind].expected(question),
            "checksHash": checking.checks_hash(question.checks),
            "images": shown.images,
            "reply": reply,
            "replies": len(shared.get(response.id, [response.id])),
            "about": _REPLY_HEADINGS.get(response.flag, "The reply")
            + (
                " (the model saw the options without letters)"
                if response.run_id in unlettered
                else ""
            ),
            "highlight": highlight(reply, words.get(response.id, ""), shown)
            if highlights
            else None,
            "others": _other_labels(
                [s for s in latest if s.response_id == response.id], response, is_blind
            ),
        }
        if shows_key:
            card |= _with_key(scored[response.id], response)
        elif not is_blind:
            card |= _unblinded(scored.get(response.id), response, question_names)
        built.append(card)
    return built


def pictures(db: Database, hashes: Iterable[str]) -> dict[str, str]:
    """The images as data URLs, by hash."""
    addresses = {}
    for sha256 in dict.fromkeys(hashes):
        media_type, data = images.compact(image_pieces.load(db, sha256).data, LONGEST_EDGE)
        addresses[sha256] = f"data:{media_type};base64,{base64.b64encode(data).decode()}"
    return addresses


def outcome_text(reply: labels.ScoredReply) -> str:
    """A reply's outcome, and who decided it."""
    outcome = _OUTCOMES[reply.outcome]
    return outcome if reply.outcome == "pending" else f"{outcome}, {_SETTLED_BY[reply.settled_by]}"


def reading_text(verdict: str, letters: Sequence[str]) -> str:
    return "waits" if verdict == "unsure" else _NO_OPTION.get(verdict, "+".join(letters))


def highlight(reply: str, words: str, question: Question) -> list[str] | None:
    """The reply in three parts, of which the middle is the sentence that likely decides."""
    tokens = re.findall(r"\w+", words)[:30]
    named = "|".join(re.escape(text.rstrip(".")) for text in question.options.values() if text[2:])
    for pattern in (r"(?:\W|\\\w+)*".join(tokens), rf"(?i:{named})" if named else ""):
        if pattern and (matches := [*re.finditer(rf"(?<!\w){pattern}(?!\w)", reply)]):
            start, end = matches[-1].span()
            ends = [before.end() for before in re.finditer(r"[.!?] |\n", reply[:start])]
            start = ends[-1] if ends else 0
            stop = re.compile(r"[.!?](?=\s|$)|(?=\n)|$").search(reply, end)
            end = stop.end() if stop else end
            return [reply[:start], reply[start:end], reply[end:]]
    return None


def _other_labels(
    latest: list[labels.LatestLabel], response: Response, is_blind: bool
) -> list[str]:
    """An adjudicator hears what the reviewers said, and not who they were."""
    lines = []
    for label in latest:
        if is_blind and label.mode in _LABEL_KINDS:
            continue
        if label.mode == "imported":
            who = "The imported label"
        elif is_blind:
            who = "A reviewer"
        else:
            who = f"{label.reviewer}'s {_LABEL_KINDS.get(label.mode, 'label')}"
        letters = "+".join(shuffling.to_shown(label.picked, response.option_order))
        note = f" ({label.note})" if label.note else ""
        lines.append(f"{who}: {_NO_OPTION.get(label.verdict, letters)}{note}")
    return lines


def _unblinded(
    row: labels.ScoredReply | None, response: Response, question_names: dict[str, dict[str, str]]
) -> dict[str, Any]:
    if not row:
        return {}
    key, picked = (_shown_letters(letters, response) for letters in (row.key, row.picked))
    either = key_text.EITHER in row.key
    title = f"{row.run} · question {question_names[row.dataset][response.question]}"
    if response.repeat > 1:
        title += f" · repeat {response.repeat}"
    shown = {"title": title, "key": key, "either": either, "read": picked, "outcome": row.outcome}
    return shown | {"standing": outcome_text(row)}


def _with_key(row: labels.ScoredReply, response: Response) -> dict[str, Any]:
    """The key and the reply's outcome, without the model or who read it."""
    return {
        "key": _shown_letters(row.key, response),
        "either": key_text.EITHER in row.key,
        "chosen": _shown_letters(row.picked, response),
        "scored": "correct, as credited to all" if row.credited else _SCORED[row.outcome],
    }


def _shown_letters(letters: Sequence[str], response: Response) -> Sequence[str]:
    order = response.option_order
    return shuffling.to_shown([letter for letter in letters if letter in order], order)
