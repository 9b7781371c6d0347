"""Decide what each column of a table holds, from its name, its contents and the user's word."""

import re
from collections.abc import Mapping
from itertools import pairwise
from string import ascii_uppercase as LETTERS

from benchkit.importing import names
from benchkit.importing.exams import distractors, proposals
from benchkit.importing.options import finding
from benchkit.importing.table import Problem, SourceTable, as_text

Roles = dict[str, str]  # column → role

_SHARED_ROLES = ("key", "distractor", "image", "tag", "reply", "ignore")
_UNIQUE_ROLES = [role for role in names.ROLES if role not in _SHARED_ROLES]
_IMAGE_FILE = re.compile(r"\.(?:png|jpe?g|webp|tiff?|bmp|gif)\W*$", re.IGNORECASE)
_LIKE_ID = re.compile(r"[A-Za-z]{0,2}[ -]?\d[\d.-]*")
_RENAME_FIX = "Rename the column, or say which it is (--column NAME={})."


def recognise(table: SourceTable, chosen: Mapping[str, str]) -> tuple[Roles, list[Problem]]:
    """The role of each column. Those `chosen` by column name outrank what is recognised."""
    roles = chosen_in(table, chosen)
    free = [c for c in table.columns if c not in roles]
    problems: list[Problem] = []
    if not table.has_header:
        problems += _assign_by_position(table, roles)
    else:
        roles |= _review_tool_roles(free)
        if not proposals.has_options(roles):
            unassigned = [c for c in free if c not in roles]
            latin, foreign = _option_columns(unassigned), _foreign_option_columns(unassigned)
            roles |= foreign if len(foreign) > len(latin) else latin
            _prefer_options_cell(table, roles)
        elif not {"options", "distractor"} & set(roles.values()):
            roles |= _further_options([c for c in free if c not in roles], roles)
        _assign_by_name(table, roles)
        problems += _warn_of_unnamed_option(table, roles)
    problems += _assign_by_content(table, roles)
    if table.has_header and not table.typed:
        if proposals.lacks_options(table, roles) or "distractor" in roles.values():
            roles |= distractors.columns(table, roles)
        problems += proposals.complete(table, roles)
    roles = {column: roles.get(column, "tag") for column in table.columns}
    return roles, problems + _conflicts(table, roles)


def chosen_in(table: SourceTable, chosen: Mapping[str, str]) -> Roles:
    """The roles that the user gave. A name is matched loosely, unless a column has it exactly."""
    loose = {names.plain(name): role for name, role in chosen.items() if name not in table.columns}
    return {c: role for c in table.columns if (role := chosen.get(c) or loose.get(names.plain(c)))}


def having(roles: Roles, role: str) -> list[str]:
    return [column for column, column_role in roles.items() if column_role == role]


def describe(roles: Roles) -> str:
    tags = having(roles, "tag")
    parts = [f"{role} ← “{column}”" for column, role in roles.items() if role != "tag"]
    return "; ".join(parts + ([f"tags ← {', '.join(tags)}"] if tags else []))


def _review_tool_roles(columns: list[str]) -> Roles:
    matches = {c: m for c in columns if (m := names.REVIEW_TOOL_COLUMN.fullmatch(c))}
    models = {m[1] for m in matches.values() if m[2].lower() != "answer"}
    return {column: "reply" for column, match in matches.items() if match[1] in models}


def _option_columns(columns: list[str]) -> Roles:
    """The largest family of names that count up from A, 0 or 1: a lone “N” or “Q” is no option."""
    families: dict[tuple[str, bool], dict[str, str]] = {}
    for column in columns:
        name = names.without_remark(column)
        if label := names.option_label(name):
            family = names.plain(name).removesuffix("text").removesuffix(label.lower())
            family = family.lstrip("0123456789")  # in “1번”, the number comes first
            families.setdefault((family, label.isdecimal()), {})[column] = label
    # Columns named in several ways, as "Option A" and "B", are one family too.
    all_lettered = {
        c: label for (_, numbered), f in families.items() if not numbered for c, label in f.items()
    }
    if len(set(all_lettered.values())) == len(all_lettered):
        families["*", False] = all_lettered
    best: Roles = {}
    for family_labels in families.values():
        labels = set(family_labels.values())
        order = (
            [str(n) for n in range("0" not in labels, 27)] if labels & {"0", "1"} else list(LETTERS)
        )
        last = next((i for i in range(25) if not labels & set(order[i : i + 2])), 26)
        roles = {
            c: f"option {LETTERS[order.index(x)]}"
            for c, x in family_labels.items()
            if x in order[:last]
        }
        if len(roles) > max(len(best), 1) and order[0] in labels:
            best = roles
    return best


def _foreign_option_columns(columns: list[str]) -> Roles:
    """Columns with labels of another script, which must stand in their alphabet's order."""
    labelled = [column for column in columns if names.option_sign(column)]
    for count in range(len(labelled), 1, -1):
        if names.foreign_signs(labelled[:count]):
            return dict(zip(labelled[:count], names.OPTION_ROLES, strict=False))
    return {}


def _further_options(columns: list[str], roles: Roles) -> Roles:
    """The columns that complete the options which the user named, as A to D do beside an E."""
    named_roles = [role for role in roles.values() if role in names.OPTION_ROLES]
    further = _option_columns(columns)
    if not further:  # the user named option A, without which the others make no family
        lettered = {f"option {names.option_label(names.without_remark(c))}": c for c in columns}
        for role in names.OPTION_ROLES:
            if role in lettered:
                further[lettered[role]] = role
            elif role not in named_roles:
                break
    return {} if set(further.values()) & set(named_roles) else further


def _assign_by_name(table: SourceTable, roles: Roles) -> None:
    taken = set(roles.values())
    if taken & set(names.OPTION_ROLES):
        taken.add("options")
    given_key = "key" in taken
    for column in sorted(
        (c for c in table.columns if c not in roles), key=lambda c: names.role(c)[1]
    ):
        role, values = _suggested_role(table, column, roles), table.values(column)
        if not role or (role in _UNIQUE_ROLES and role in taken) or (role == "key" and given_key):
            continue
        roles[column] = role if values or role == "image" or table.typed else "ignore"
        taken.add(roles[column])


def _suggested_role(table: SourceTable, column: str, roles: Roles) -> str:
    """The role that a column's name suggests, corrected by what the column holds."""
    role, values = names.role(column)[0], table.values(column)[:200]
    has_options = {"options", "option A"} & set(roles.values())
    others = {names.role(other)[0] for other in table.columns if other != column}
    if role not in ("stem", "key", "options") and _is_aside(table, column):
        return ""
    if not values:
        return role
    if role in ("stem", "context") and all(_LIKE_ID.fullmatch(as_text(v)) for v in values):
        return "" if role == "context" else "id" if "stem" in others else role
    if role == "stem" and "stem" in roles.values() and names.plain(column).endswith("stem"):
        return "context"  # the vignette, where another column asks the question
    if role == "image" and _all_in(values, finding.TRUE_WORDS | finding.FALSE_WORDS):
        return ""  # it only says whether there is an image
    if role == "key" and not has_options and "options" not in others:
        lists = all(isinstance(v, list) and len(v) > 1 for v in values)
        if lists and ("key" in others or isinstance(values[0][0], dict)):
            return "options"  # named "answers"
        is_plural = names.plain(column) == "answers"
        if is_plural and "key" in others and proposals.holds_options(values):
            return "options"
    return role


def _is_aside(table: SourceTable, column: str) -> bool:
    """Whether a rare name stands in a header of usual ones, as a source's own number does."""
    stems = [other for other in table.columns if names.role(other)[0] == "stem"]
    return names.is_rare(column) and not all(map(names.is_rare, stems))


def _prefer_options_cell(table: SourceTable, roles: Roles) -> None:
    """Beside a column of options, A to D hold how many examinees chose each."""
    lettered = [column for column, role in roles.items() if role in names.OPTION_ROLES]
    cell = any(names.role(c)[0] == "options" and table.values(c) for c in table.columns)
    values = [as_text(value) for column in lettered for value in table.values(column)]
    if cell and all(re.fullmatch(r"[\d.,]+ ?%?", value) for value in values):
        roles |= dict.fromkeys(lettered, "tag")


def _warn_of_unnamed_option(table: SourceTable, roles: Roles) -> list[Problem]:
    for before, column in pairwise(table.columns):
        if (
            roles.get(before) in names.OPTION_ROLES
            and column in table.unnamed
            and column not in roles
        ):
            cause = f"The {column}, after the options, has no name and was taken as a tag."
            return [Problem("warning", table.place, cause, "If it is an option, name it so.")]
    return []


def _assign_by_position(table: SourceTable, roles: Roles) -> list[Problem]:
    free = [column for column in table.columns if column not in roles]
    if {"stem", "options", *names.OPTION_ROLES} & set(roles.values()) or not 2 < len(free) <= 28:
        return []
    stem, *middle = free
    keys = [] if "key" in roles.values() else [middle.pop()]
    # A second column of letters after the options is the key too, or somebody's answers.
    while len(middle) > 2 and _holds_letters(table, middle[-1]):
        if _holds_letters(table, middle[0]):
            break
        keys.append(middle.pop())
    roles |= dict.fromkeys(keys, "tag" if "key" in roles.values() else "key")
    roles |= {stem: "stem", **dict(zip(middle, names.OPTION_ROLES, strict=False))}
    cause = f"It has no header, and was read as: question, {len(middle)} options, key."
    return [Problem("warning", table.place, cause, "If that is wrong, add a row of column names.")]


def _holds_letters(table: SourceTable, column: str) -> bool:
    values = table.values(column)
    return len(values) > 1 and _all_in(values, set("abcdefghij"))


def _assign_by_content(table: SourceTable, roles: Roles) -> list[Problem]:
    free = {c: [as_text(v) for v in table.values(c)[:200]] for c in table.columns if c not in roles}
    full = {c: v for c, v in free.items() if len(v) >= 0.9 * min(len(table.rows), 200) and v}
    candidates = {
        "image": [c for c, v in free.items() if v and all(map(_IMAGE_FILE.search, v))],
        "stem": [c for c, v in full.items() if sum("?" in text for text in v) > len(v) / 2],
        "key": [c for c, v in full.items() if _all_in(v, set("abcde")) and len(set(v)) > 1],
    }
    named = [column for column in candidates["key"] if names.is_true_key(column)]
    if len(named) == 1 or all(map(names.is_model, candidates["key"])):
        candidates["key"] = [column for column in named if not names.is_model(column)]
    problems = []
    for role, columns in candidates.items():
        if len(columns) == 1 and role not in roles.values():
            roles[columns[0]] = role
            cause = f"The column “{columns[0]}” was taken as the {role}, from what it holds."
            fix = f"If that is wrong, say which is (--column NAME={role})."
            problems.append(Problem("warning", table.place, cause, fix))
    return problems


def _conflicts(table: SourceTable, roles: Roles) -> list[Problem]:
    problems = []
    for role in _UNIQUE_ROLES:
        if len(columns := having(roles, role)) > 1:
            cause = f"The columns “{columns[0]}” and “{columns[1]}” both hold the {role}."
            problems.append(Problem("error", table.place, cause, "Keep one of them."))
    return problems


def missing(table: SourceTable, role: str, what: str) -> Problem:
    if empty := [c for c in table.columns if names.role(c)[0] == role and not table.values(c)]:
        cause = f"No column holds {what}: “{empty[0]}” is empty."
        fix = f"Fill it in, or say which column it is (--column NAME={role})."
        return Problem("error", table.place, cause, fix)
    listed = ", ".join(f"“{column[:30]}”" for column in table.columns[:20]) or "none"
    cause = f"No column holds {what}. The columns are: {listed}."
    fix = _RENAME_FIX.format(role)
    if role == "stem":
        fix += " A file that only adds columns is details: under “Other ways in”, or --details."
        fix += " One of results goes in on the Paste page (benchkit import-responses)."
    if role == "options":
        fix += " For open questions, name a column “criteria” or “reference answer”."
    return Problem("error", table.place, cause, fix)


def _all_in(values: list[str], words: set[str]) -> bool:
    return all(as_text(value).casefold() in words for value in values)
