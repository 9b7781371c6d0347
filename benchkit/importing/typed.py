"""An exam as people type it: numbered questions, lettered options, answers below or at the end."""

import re
from dataclasses import dataclass, field

from benchkit.importing.table import Picture, Problem, Row, Table, as_text, quoted

_NUMBER = re.compile(
    r"(?:(?:question|pregunta|frage|q)\.? ?#?(\d{1,6})\b[.):]?"
    r"|(\d{1,6})(?:[.)](?!\d)|\.?-(?= )))\s*",
    re.IGNORECASE,
)
_OPTION = re.compile(r"\(?([A-Za-z])[.)]\s*\S")
_FIELD = re.compile(
    r"[*_]*(?:(?P<key>(?:correct |right )?(?:answers?|ans|key)|respuesta(?: correcta)?|antwort)"
    r"|(?P<explanation>explanation|rationale|explicación)|(?P<hint>hint)|(?P<caption>caption)"
    r"|(?P<image>images?(?=: *\S.*\.\w{3,4}$))|(?P<topic>topic))"
    r"[*_]*\s*(?:[:=]|[-–] |is:? )[*_]*\s*",
    re.IGNORECASE,
)
_KEY_HEADING = re.compile(
    r"\W*(?:answers|(?:answers? ?)?keys?|correct answers|solutions|respuestas|lösungen"
    r"|(?:question|no\.?) \| (?:correct )?(?:answer|key))\s*(?::\s*(?=\d+\W+[A-Z]\W+\d)|\W*$)",
    re.IGNORECASE,
)
_KEY_ENTRY = re.compile(
    r"(?:(?<=[\s,;|])|^)(?:Q(?:uestion)? ?)?(\d+)\s*[-–.):=|]*\s*(?=\(?[A-Za-z])"
)
_BARE_KEY = re.compile(r"(yes|no|true|false)\.?", re.IGNORECASE)
COLUMNS = ["id", "question", "key", "explanation", "hint", "caption", "image", "topic"]


@dataclass
class Line:
    place: str
    text: str
    pictures: list[Picture] = field(default_factory=list)
    new_paragraph: bool = False


@dataclass
class _Block:
    row: Row
    section: str = "question"  # the cell that a further line adds to
    letters: int = 0  # lettered options so far
    inner: int = 0  # the last number of a list inside the block

    def add(self, text: str) -> None:
        self.row.cells[self.section] = as_text(f"{self.row.cells.get(self.section, '')}\n{text}")


def read_text(file: str, text: str) -> Table:
    texts = [as_text(line) for line in re.split("\r\n|\r|\n", text)]
    lines = [
        Line(f"{file}, line {i + 1}", line, new_paragraph=not texts[i - 1])
        for i, line in enumerate(texts)
    ]
    return read(file, lines)


def read(file: str, lines: list[Line]) -> Table:
    lines = [line for line in lines if line.text or line.pictures]
    key_at = next((i for i in range(1, len(lines)) if _starts_key(lines[i : i + 2])), len(lines))
    table = Table(file, "", COLUMNS, [])
    for block in _blocks(lines[:key_at]):
        cells = block.row.cells
        if "id" in cells or "key" in cells or block.letters > 1:
            table.rows.append(block.row)
        else:
            cause = (
                f"{quoted(cells.get('question', 'A picture'))} is no question, and was left out."
            )
            fix = "If a question needs it, put it below that question's number."
            table.problems.append(Problem("warning", block.row.place, cause, fix))
    _apply_key(table, lines[key_at:])
    return table


def _starts_key(lines: list[Line]) -> bool:
    heading = _KEY_HEADING.match(lines[0].text)
    after = lines[0].text[heading.end() :] or lines[-1].text if heading else ""
    return bool(
        _NUMBER.match(after) or re.match(r"\d+\W*[A-Za-z]\b|(?i:question|no)\W+\w+$", after)
    )


def _blocks(lines: list[Line]) -> list[_Block]:
    blocks: list[_Block] = []
    for line in lines:
        block = blocks[-1] if blocks else None
        text, named, number = line.text, _FIELD.match(line.text), _NUMBER.match(line.text)
        if block and named:
            section = named.lastgroup or ""
            if section == "key" and "key" in block.row.cells:
                block.row.faults.append(("It has two answer lines.", "Number each question."))
            block.section, block.inner, text = section, 0, text[named.end() :].strip("*_ ")
        elif (
            block
            and _BARE_KEY.fullmatch(text)
            and block.section == "question"
            and not block.letters
        ):
            block.section = "key"
        elif block and number and _is_inner(blocks, number, line):
            block.inner += 1
        elif not block or number or (text and _is_over(block, line)):
            block = _Block(Row(line.place, {}))
            blocks.append(block)
            if number:
                block.row.cells["id"] = str(int(number[1] or number[2]))
                text = text[number.end() :]
        option = _OPTION.match(text)
        if option and block.section == "question" and ord(option[1].upper()) == 65 + block.letters:
            block.letters += 1
        block.add(text)
        block.row.pictures += line.pictures
    return blocks


def _is_inner(blocks: list[_Block], number: re.Match[str], line: Line) -> bool:
    """Whether a numbered line goes on a list in this question, and is not the next question."""
    block = blocks[-1]
    own = block.row.cells.get("id")
    if number[1] or int(number[2]) != block.inner + 1:
        return False
    if block.section == "question" and (block.letters > 1 or (own is None and len(blocks) == 1)):
        return False
    if block.section not in ("question", "explanation"):
        return False
    if own is None or int(own) != block.inner:
        return True
    # Option 5 of question 4, or question 5? The question before shows how long lists are.
    usual = blocks[-2].inner if len(blocks) > 1 and block.section == "question" else 0
    return block.inner < usual if usual else block.inner < 2 or not line.new_paragraph


def _is_over(block: _Block, line: Line) -> bool:
    if block.section == "question":
        return block.letters > 1 and line.new_paragraph and not _OPTION.match(line.text)
    return block.section in ("key", "image", "topic") and bool(block.row.cells[block.section])


def _apply_key(table: Table, lines: list[Line]) -> None:
    by_number: dict[str, list[Row]] = {}
    for row in table.rows:
        by_number.setdefault(row.cells.get("id", ""), []).append(row)
    for line in lines:
        heading = _KEY_HEADING.match(line.text)
        text = line.text[heading.end() :] if heading else line.text
        for number, key in _entries(text):
            rows = by_number.get(str(int(number)), [])
            if len(rows) != 1:
                cause = (
                    f"The key names question {number}, and {len(rows)} questions have that number."
                )
                table.problems.append(Problem("error", line.place, cause, "Correct the numbers."))
            elif rows[0].cells.setdefault("key", key).casefold() != key.casefold():
                cause = (
                    f"Its answer is given as {quoted(rows[0].cells['key'])} and as {quoted(key)}."
                )
                rows[0].faults.append((cause, "Keep one."))


def _entries(text: str) -> list[tuple[str, str]]:
    """Several on a line, as in “1. B  2. A, C”, where each is letters; else one."""
    parts = _KEY_ENTRY.split(text)
    pairs = [(n, key.strip(" \t,;|")) for n, key in zip(parts[1::2], parts[2::2], strict=True)]
    if not parts[0] and all(
        re.fullmatch(r"(?:\W*(?:[A-Za-z]{1,5})\b)+\W*", k[:40]) for _, k in pairs
    ):
        return pairs
    one = re.match(r"(?:Q(?:uestion)? ?)?(\d+)\s*[-–.):=|]+\s*(\S.*)", text)
    return [(one[1], one[2])] if one else []
