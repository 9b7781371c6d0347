"""A table's rows become draft questions: stem and options, with what is wrong with each."""

from dataclasses import dataclass, field
from typing import Any

from benchkit.importing import columns, names, options, per_row
from benchkit.importing.columns import Roles, having
from benchkit.importing.keys import Key, KeyForm
from benchkit.importing.labels import Unclear
from benchkit.importing.options import Options
from benchkit.importing.table import Problem, Row, Table, as_text, quoted

# Options that go without saying, by the keys that imply them.
_IMPLIED = (
    ({"true", "false", "t", "f"}, ["True", "False"]),
    ({"yes", "no"}, ["Yes", "No"]),
    ({"yes", "no", "maybe"}, ["yes", "no", "maybe"]),
)


@dataclass
class Draft:
    row: Row
    roles: Roles
    stem: str = ""
    options: Options = field(default_factory=Options)
    key: Key = ()
    problems: list[Problem] = field(default_factory=list)

    def cell(self, role: str) -> Any:
        return next((self.row.cells.get(c, "") for c, r in self.roles.items() if r == role), "")

    def reject(self, cause: str, fix: str) -> None:
        self.problems.append(Problem("bad row", self.row.place, cause, fix))

    def warn(self, cause: str, fix: str) -> None:
        self.problems.append(Problem("warning", self.row.place, cause, fix))

    @property
    def bad(self) -> bool:
        return any(problem.level != "warning" for problem in self.problems)


def read(table: Table, roles: Roles, form: KeyForm | None) -> tuple[list[Draft], list[Problem]]:
    """The drafts, and the problems that belong to none of them."""
    problems: list[Problem] = []
    drafts = []
    for row in per_row.regroup(table, roles, keys_are_numbers=form in ("from 0", "from 1")):
        draft = Draft(row, roles)
        draft.stem = as_text(draft.cell("stem"))
        try:
            _read_options(draft)
        except Unclear as unclear:
            draft.reject(str(unclear), "Put each option in a column or on a line of its own.")
        if not table.typed and _is_remark(draft):
            text = next(filter(None, draft.row.cells.values()), "")
            cause = f"{quoted(text)} is no question, and was left out."
            problems.append(Problem("warning", draft.row.place, cause, "Delete the row if so."))
        else:
            drafts.append(draft)
    _strip_labels(drafts, roles)
    _imply_options(drafts, roles)
    if drafts and not table.typed and not any(d.options.texts or d.bad for d in drafts):
        return [], [
            *problems,
            columns.missing(table, "options", "the options, and they are not in the question text"),
        ]
    for draft in drafts:
        for cause, fix in draft.row.faults:
            draft.reject(cause, fix)
        if not draft.stem:
            draft.reject("It has no question text.", "Enter it, or delete the row.")
        if len(draft.options.texts) < 2 and not draft.bad:
            draft.reject("It has fewer than two options.", "Enter them, labelled A., B. and so on.")
    return drafts, problems


def _read_options(draft: Draft) -> None:
    labelled = {r[-1]: c for c, r in draft.roles.items() if r.startswith("option ")}
    texts = [as_text(draft.row.cells.get(column)) for column in labelled.values()]
    if any(texts):
        draft.options = options.from_list(texts, list(labelled))
    elif cell := draft.cell("options"):
        draft.options = options.from_cell(cell)
    else:
        draft.stem, draft.options = options.split(draft.stem)


def _strip_labels(drafts: list[Draft], roles: Roles) -> None:
    """Only where that is the file's habit: alone, "1. Trimenon" and "A. israelii" are no labels."""
    if names.TEMPLATE_KEY in map(names.plain, roles):
        return
    stripped: list[Options | None] = []
    for draft in drafts:
        try:
            stripped.append(options.without_own_labels(draft.options))
        except Unclear as unclear:
            draft.reject(str(unclear), "Put them in order.")
            stripped.append(None)
    if sum(found is not None for found in stripped) > len(drafts) / 2:
        for draft, found in zip(drafts, stripped, strict=True):
            draft.options = found or draft.options


def _is_remark(draft: Draft) -> bool:
    """A heading, a total or a footnote: no options, no key, and nothing asked."""
    if draft.options.texts or draft.bad or draft.row.pictures:
        return False
    filled = [draft.roles.get(column) for column, cell in draft.row.cells.items() if cell]
    if not draft.stem:
        return len(filled) == 1 or "key" not in filled
    return len(filled) == 1 and not draft.stem.endswith(("?", ":"))


def _imply_options(drafts: list[Draft], roles: Roles) -> None:
    bare = [d for d in drafts if not d.options.texts and not d.bad]
    said = [as_text(draft.cell("key")).casefold().rstrip(".") for draft in bare]
    # PubMedQA always offers "maybe", also in a sample where it is never right.
    maybe = "maybe" in said or "finaldecision" in map(names.plain, having(roles, "key"))
    for draft, key in zip(bare, said, strict=True):
        for words, texts in _IMPLIED:
            if key in words and (maybe or "maybe" not in words):
                draft.options = options.from_list(texts)
