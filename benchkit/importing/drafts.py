"""A table's rows become draft questions: stem, options and key, with what is wrong with each."""

import re
from dataclasses import dataclass, field
from typing import Any

from benchkit.importing import columns, keys, names, options
from benchkit.importing.columns import Roles, having
from benchkit.importing.keys import Key, KeyForm, Unread
from benchkit.importing.labels import Unclear
from benchkit.importing.options import Options
from benchkit.importing.table import Problem, Row, Table, as_text, quoted
from benchkit.types import counted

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
    per_row = _has_option_per_row(table, roles)
    drafts = []
    for rows in _groups(table, roles) if per_row else ([row] for row in table.rows):
        draft = Draft(rows[0], roles)
        draft.stem = as_text(draft.cell("stem"))
        try:
            if per_row:
                _gather_options(draft, rows)
            else:
                _read_options(draft)
        except Unclear as unclear:
            draft.reject(str(unclear), "Put each option in a column or on a line of its own.")
        if _is_remark(draft):
            text = next(filter(None, draft.row.cells.values()), "")
            cause = f"{quoted(text)} is no question, and was left out."
            problems.append(Problem("warning", draft.row.place, cause, "Delete the row if so."))
        else:
            drafts.append(draft)
    _imply_options(drafts, roles)
    if drafts and not any(draft.options.texts or draft.bad for draft in drafts):
        return [], [
            *problems,
            columns.missing(table, "options", "the options, and no stem ends in them"),
        ]
    for draft in drafts:
        for cause, fix in draft.row.faults:
            draft.reject(cause, fix)
        if not draft.stem:
            draft.reject("It has no question text.", "Enter it, or delete the row.")
        if len(draft.options.texts) < 2 and not draft.bad:
            draft.reject("It has fewer than two options.", "Enter them, labelled A., B. and so on.")
    sound = [draft for draft in drafts if len(draft.options.texts) > 1]
    return drafts, problems + _read_keys(table, roles, sound, form)


def _read_options(draft: Draft) -> None:
    labelled = {r[-1]: c for c, r in draft.roles.items() if r.startswith("option ")}
    texts = [as_text(draft.row.cells.get(column)) for column in labelled.values()]
    if any(texts):
        draft.options = options.from_list(texts, list(labelled))
    elif cell := draft.cell("options"):
        draft.options = options.from_cell(cell)
    else:
        draft.stem, draft.options = options.split(draft.stem)


def _has_option_per_row(table: Table, roles: Roles) -> bool:
    if not having(roles, "options"):
        return False
    cells = table.values(having(roles, "options")[0])
    if not all(isinstance(cell, str) and "\n" not in cell for cell in cells[:50]):
        return False
    return len(_groups(table, roles)) <= len(cells) / 2


def _groups(table: Table, roles: Roles) -> list[list[Row]]:
    """Runs of rows under one stem, which may stand on the first of them only."""
    groups: list[list[Row]] = []
    for row in table.rows:
        this = Draft(row, roles)
        first = Draft(groups[-1][0], roles) if groups else None
        starts_again = re.match(
            r"\(?[Aa][.)] |[Aa]$", as_text(this.cell("letter") or this.cell("options"))
        )
        same = first and all(this.cell(r) in ("", first.cell(r)) for r in ("stem", "id"))
        if same and not (starts_again and (this.cell("letter") or len(starts_again[0]) > 1)):
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def _gather_options(draft: Draft, rows: list[Row]) -> None:
    parts = [Draft(row, draft.roles) for row in rows]
    texts, labels, marks = (
        [as_text(p.cell(r)) for p in parts] for r in ("options", "letter", "key")
    )
    draft.row = Row(
        rows[0].place,
        {c: next(filter(None, (row.cells.get(c) for row in rows)), "") for c in draft.roles},
        [picture for row in rows for picture in row.pictures],
        [fault for row in rows for fault in row.faults],
    )
    given = labels if all(labels) else None
    said = {mark.casefold() for mark in marks}
    # The key itself stands on every row, or on one; marks tell right options from wrong ones.
    on_every_row = len(said) == 1 and not said & options.FALSE_WORDS
    on_one_row = len(said - {""}) == 1 and not said <= options.TRUE_WORDS | options.FALSE_WORDS
    if on_every_row or on_one_row:
        draft.options = options.from_list(texts, given)
    else:
        draft.options = options.with_marks(texts, given, marks)
        draft.row.cells |= dict.fromkeys(having(draft.roles, "key"), "")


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


def _read_keys(
    table: Table, roles: Roles, drafts: list[Draft], form: KeyForm | None
) -> list[Problem]:
    choices = [draft.options for draft in drafts]
    found = {
        column: keys.read_column(
            [draft.row.cells.get(column, "") for draft in drafts],
            choices,
            "letter" if names.plain(column) == "keyletter" else form,
        )
        for column in having(roles, "key")
    }
    if not found and drafts and not any(choice.marked for choice in choices):
        return [columns.missing(table, "key", "the key")]

    def understood(column: str) -> int:
        return sum(not isinstance(key, Unread) or key.needs_form for key in found[column])

    # A second column that is named like a key and holds none, such as a comment, is a tag.
    best = max(map(understood, found), default=0)
    for column in [
        c for c in found if understood(c) < best / 2 and len(table.values(c)) > 2 * understood(c)
    ]:
        roles[column] = "tag"
        del found[column]
    undecided = []
    for index, draft in enumerate(drafts):
        unread = _settle(draft, {column: read[index] for column, read in found.items()})
        if unread and unread.needs_form:
            undecided.append(Problem("error", draft.row.place, unread.cause, unread.fix))
        elif unread:
            draft.reject(unread.cause, unread.fix)
    if len(undecided) > 1:
        first = undecided[0]
        more = f"{first.cause} So it is with {counted(len(undecided) - 1, 'more key')}."
        return [Problem("error", first.place, more, first.fix)]
    return undecided


def _settle(draft: Draft, read: dict[str, Key | Unread]) -> Unread | None:
    """Where several columns give the key, as in MedQA, each checks the others."""
    read = {c: key for c, key in read.items() if draft.row.cells.get(c)} or read
    sure = {c: key for c, key in read.items() if not isinstance(key, Unread)}
    if draft.options.marked:
        sure["the marks on the options"] = draft.options.marked
        read = {c: key for c, key in read.items() if draft.row.cells.get(c)}
    if not sure:
        unread = [key for key in read.values() if isinstance(key, Unread)]
        return unread[0] if unread else Unread("It has no key.", "Mark the right option.")
    source, draft.key = next(iter(sure.items()))
    for column, key in read.items():
        cell = draft.row.cells.get(column)
        meanings = {key} if column in sure else keys.could_mean(cell, draft.options)
        same_text = as_text(cell) == draft.options.texts.get(draft.key[0])  # of a doubled option
        if draft.key not in meanings and not same_text:
            letters = "+".join(draft.key)
            return Unread(
                f"“{source}” gives the key {letters}, but “{column}” says {quoted(cell)}.",
                "Correct one of them, or say which column is the key (--column NAME=key).",
            )
    return None
