"""A table of two columns: words, and what takes the place of each."""

import re
from pathlib import Path

from benchkit.core.errors import BenchkitError
from benchkit.importing import limits
from benchkit.importing.formats import files
from benchkit.importing.table import ErrorCell, Problem, refuse_problems

MOST_PAIRS = 5000
_FIX = "Give a table with each word in the first column, and what takes its place in the second."
_HEADING = re.compile(
    r"(?:(?:from|to|old|new|find|search|replaced?|replacements?|with|by|for|of|originals?|before"
    r"|after|source|target|swap(?:ped)?|changed?|becomes|substitutes?|words?|terms?|phrases?|text"
    r"|names?|drugs?|brands?|trade|generics?|inn|synonyms?|variants?|column|left|right|[ab12])"
    r"(?:[\W_]+|$))+",
    re.IGNORECASE,
)
_REMARKS = re.compile(r"comment|note|remark|source|class|categor", re.IGNORECASE)


def read(path: Path) -> tuple[tuple[tuple[str, str], ...], list[str]]:
    """The pairs, and what the user should know of how they were read."""
    tables = [t for t in files.read(path.name, limits.read_bytes(path)) if t.lines and not t.hidden]
    if len(tables) != 1:
        cause = "has several sheets" if tables else "is no table"
        raise BenchkitError(f"{path.name} {cause}. {_FIX} Save it as .xlsx or .csv, on one sheet.")
    rows = [(number, cells) for number, cells in tables[0].lines if any(cells)]
    if len(rows) > MOST_PAIRS + 1:
        raise BenchkitError(f"{path.name} has over {MOST_PAIRS:,} rows. Give a shorter list.")
    filled = [(number, list(filter(None, cells))) for number, cells in rows]
    notes = [str(problem) for problem in tables[0].problems if problem.level == "warning"]
    while len(filled) > 1 and len(filled[0][1]) == 1 and _has_heading(filled[1:3]):
        del filled[0]  # a title
    if _has_heading(filled[:1]):
        heading = filled.pop(0)[1]
        notes.append(f"The row “{', '.join(heading)}” is taken as the heading.")
        if heading[2:]:  # of remarks. An empty cell before them must not move them up.
            cells_of = dict(rows)
            filled = [(n, list(filter(None, cells_of[n][:2]))) for n, _ in filled]
    elif filled:
        notes.append(
            f"The first row, “{', '.join(filled[0][1])}”, is taken as a pair of words. "
            "If it is a heading, write From and To there."
        )
    pairs: dict[str, tuple[str, str]] = {}
    problems = []
    for number, cells in filled:
        if cause := _fault(cells, pairs):
            problems.append(Problem("error", f"{path.name}, row {number}", cause, _FIX))
        else:
            pairs[cells[0].lower()] = str(cells[0]), str(cells[1])
    refuse_problems(problems, False, 10)
    if not (changing := tuple((old, new) for old, new in pairs.values() if old != new)):
        raise BenchkitError(f"{path.name} has no word to change. {_FIX}")
    return changing, notes


def _has_heading(rows: list[tuple[int, list[str]]]) -> bool:
    return any(
        len(cells) >= 2
        and all(_HEADING.fullmatch(re.sub(r"\(.*\)", "", cell)) for cell in cells[:2])
        and all(map(_REMARKS.search, cells[2:]))
        for _, cells in rows
    )


def _fault(cells: list[str], earlier: dict[str, tuple[str, str]]) -> str:
    if len(cells) != 2:
        return f"It has {len(cells)} filled {'cell' if len(cells) == 1 else 'cells'}, and not two."
    if any(isinstance(cell, ErrorCell) for cell in cells):
        return "It holds an error of the spreadsheet."
    if (known := earlier.get(cells[0].lower())) and known[1].lower() != cells[1].lower():
        return f"“{cells[0]}” is changed to “{known[1]}” in an earlier row."
    return ""
