"""Read the cells that hold an open question's criteria, and its conversation."""

import json
import math
import re
from typing import Any

from benchkit.core.criteria import Criterion
from benchkit.core.records import Message
from benchkit.importing.exams import details
from benchkit.importing.formats.promptfoo import BadCase
from benchkit.importing.options import finding
from benchkit.importing.table import DateCell, as_text, quoted

_NUMBER = r"\d+(?:[.,]\d+)?"
_SIGN = r"[+\-−–]"
_UNIT = r"\s*(?:points?|pts?)\b\.?"
# A bare “(2)” or “2.” numbers a line, so neither is taken for points.
_POINTS = (
    rf"\[\s*({_SIGN}?{_NUMBER})(?:{_UNIT})?\s*\]|\(\s*({_SIGN}{_NUMBER})\s*\)"
    rf"|\(\s*({_SIGN}?{_NUMBER}){_UNIT}\s*\)"
)
_BEFORE = re.compile(
    rf"^(?:{_POINTS}|({_SIGN}{_NUMBER})\s*:|({_SIGN}?{_NUMBER}){_UNIT}\s*:)\s*:?\s*", re.IGNORECASE
)
_AFTER = re.compile(
    rf"\s*(?:{_POINTS}|(?:[:,=]|\s[-–])\s+({_SIGN}?{_NUMBER}){_UNIT})\.?$", re.IGNORECASE
)
_SIGNED = re.compile(rf"({_SIGN}{_NUMBER})(?:{_UNIT})?\s+(.+)", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-–•*·▪◦]\s+|•|\(?\d{1,2}[.)]\s+)")
_ROLES = {"user": "user", "patient": "user", "human": "user", "system": "system"}
_ROLES |= {"developer": "system", "assistant": "assistant", "model": "assistant"}
_SPEAKER = re.compile(r"^(user|assistant|system):[ \t]*", re.IGNORECASE | re.MULTILINE)


def points_in(cell: Any) -> float:
    text = re.sub(_UNIT, "", as_text(cell), flags=re.IGNORECASE).replace(" ", "")
    is_number = re.fullmatch(rf"{_SIGN}?(?:{_NUMBER}|\.\d+)(?:e[+-]?\d+)?", text, re.IGNORECASE)
    number = float(re.sub("[−–]", "-", text).replace(",", ".")) if is_number else math.nan
    if isinstance(cell, DateCell) or not math.isfinite(number):
        raise BadCase(f"Its points are {quoted(cell)}.", "Give a number, such as 5 or -3.")
    return number


def criteria_in(
    cell: Any, points: Any, tags: tuple[str, ...], usual: float, is_one_of_rows: bool
) -> tuple[list[Criterion], int]:
    """The criteria of a cell, and how many of its entries were empty.

    `points` is the row's cell for them, and `usual` what a criterion has without any.
    """
    if not isinstance(cell := _parsed(cell), list):
        lines = [line.strip() for line in as_text(cell).splitlines() if line.strip()]
        return _of_lines(lines, as_text(points).splitlines(), tags, usual, is_one_of_rows), 0
    read = [_of_entry(entry, tags, usual) for entry in cell]
    return [each for each in read if each.text], sum(not each.text for each in read)


def _parsed(cell: Any) -> Any:
    """A list that was saved into a cell as text."""
    if isinstance(cell, str) and re.match(r"""\s*\[\s*(?:["'{]|\]$)""", cell):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            return finding.parse_literal(cell)
    return cell


def _of_entry(entry: Any, tags: tuple[str, ...], usual: float) -> Criterion:
    if not isinstance(entry, dict):
        return Criterion(as_text(entry), usual, tags)
    if not (name := next((each for each in ("criterion", "text") if each in entry), "")):
        raise BadCase("One of its criteria has no field “criterion”.", "Give it one.")
    given = entry.get("points", entry.get("weight"))
    own_tags = (*tags, *details.tag_values(entry.get("tags") or ""))
    return Criterion(as_text(entry[name]), usual if given is None else points_in(given), own_tags)


def _of_lines(
    lines: list[str], points: list[str], tags: tuple[str, ...], usual: float, is_one_of_rows: bool
) -> list[Criterion]:
    points = [each for each in points if each.strip()]
    if lines and len(points) == 1 and (is_one_of_rows or not lines[1:]):
        return [Criterion("\n".join(lines), points_in(points[0]), tags)]
    if points and not lines:
        raise BadCase("It has points and no criterion.", "Fill that in, or delete the points.")
    if points and len(points) != len(lines):
        raise BadCase(
            f"Its criteria take {len(lines)} lines, and their points {len(points)}.",
            "Give each criterion a row of its own, or start each line with its points, as in [+5].",
        )
    if points:
        pairs = zip(lines, points, strict=True)
        return [Criterion(_BULLET.sub("", line), points_in(own), tags) for line, own in pairs]
    stated = [_with_points(_BULLET.sub("", line)) for line in lines]
    signed = [match for text, own in stated if own is None and (match := _SIGNED.fullmatch(text))]
    if len(signed) == len(lines) > 1:  # by itself, “+2 oedema” may as well be text
        return [Criterion(match[2], points_in(match[1]), tags) for match in signed]
    if signed:
        raise BadCase(
            f"The line {quoted(signed[0][0])} may start with its points, or not.",
            "Start it with its points in square brackets, as in [+5].",
        )
    without = [text for text, own in stated if own is None]
    if heading := next((text for text in without if lines[1:] and text.endswith(":")), ""):
        raise BadCase(
            f"The line {quoted(heading)} is a heading, which may change what those below it earn.",
            "Remove it, and start each criterion with its points, as in [+5] or [-5].",
        )
    if 0 < len(without) < len(lines):
        raise BadCase(
            f"The line {quoted(without[0])} has no points, and others have.",
            "Start it with its points, as in [+5], or join it to the line that it continues.",
        )
    return [Criterion(text, usual if own is None else own, tags) for text, own in stated if text]


def _with_points(line: str) -> tuple[str, float | None]:
    if not (match := _BEFORE.search(line) or _AFTER.search(line)):
        return line, None
    text = (line[: match.start()] + line[match.end() :]).strip()
    return text, points_in(next(filter(None, match.groups())))


def conversation_in(cell: Any) -> tuple[tuple[Message, ...], str]:
    """The earlier turns, and the last, which the model answers."""
    turns = _turns(
        _parsed(cell) if not isinstance(cell, str) or '"role"' in cell.replace("'", '"') else cell
    )
    if turns and turns[-1].role != "user":
        raise BadCase(
            "Its conversation does not end with the user's turn.", "Remove what follows that."
        )
    if not all(turn.content for turn in turns):
        raise BadCase("A turn of its conversation is empty.", "Fill it in, or remove it.")
    return (tuple(turns[:-1]), turns[-1].content) if turns else ((), "")


def _turns(cell: Any) -> list[Message]:
    if not isinstance(cell, list):
        text = as_text(cell)
        if not _SPEAKER.match(text):
            return [Message("user", text)] if text else []
        _, *parts = _SPEAKER.split(text)
        return [Message(r.lower(), t.strip()) for r, t in zip(parts[::2], parts[1::2], strict=True)]
    turns = []
    for turn in cell:
        fields = turn if isinstance(turn, dict) else {}
        role, content = _ROLES.get(as_text(fields.get("role")).lower()), fields.get("content")
        if not role or not isinstance(content, str):
            raise BadCase(
                "A turn of its conversation lacks a text as its “content”, or a known “role”.",
                "Give each the role user, assistant or system.",
            )
        turns.append(Message(role, as_text(content)))
    return turns
