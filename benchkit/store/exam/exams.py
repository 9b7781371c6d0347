"""Datasets, their questions and their images."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pandas as pd

from benchkit.core import key_text
from benchkit.core.errors import BenchkitError
from benchkit.core.records import (
    GENERATED_ID,
    UNFETCHED,
    Check,
    Image,
    ImageSource,
    Message,
    Question,
    now,
)
from benchkit.store.exam import image_pieces
from benchkit.store.file.database import Database

# The questions of each dataset as its latest import left them.
CURRENT = """
    SELECT dataset, unnest(questions) AS id, unnest(versions) AS version,
        unnest(coalesce(display_ids, questions)) AS display_id,
        generate_subscripts(questions, 1) AS position
    FROM (FROM imports QUALIFY number = max(number) OVER (PARTITION BY dataset))
"""
PARTICIPANTS = "FROM participants QUALIFY number = max(number) OVER (PARTITION BY code)"
# The answer that counts for each person and question. A merged record's are its person's.
ANSWERS_OF_PEOPLE = f"""
    SELECT a.*, p.code AS person, p.group_name FROM participant_answers a
    JOIN ({PARTICIPANTS}) own USING (code)
    JOIN ({PARTICIPANTS}) p ON p.code = coalesce(own.merged_into, own.code)
    QUALIFY verdict <> 'blank' AND row_number() OVER (
        PARTITION BY p.code, dataset, question ORDER BY answered_at DESC, a.number DESC
    ) = 1
"""
# With the questions that have left the exam and have answers, which still count. They come last.
_COUNTED = f"""
    SELECT dataset, id, version, position FROM ({CURRENT})
    UNION ALL SELECT dataset, id, max(version), NULL
    FROM questions ANTI JOIN ({CURRENT}) USING (dataset, id) SEMI JOIN (
        SELECT dataset, question AS id FROM responses JOIN runs ON runs.id = run_id
        UNION ALL SELECT dataset, question FROM ({ANSWERS_OF_PEOPLE})
    ) USING (dataset, id) GROUP BY dataset, id
"""
# One dataset's questions in each file that was imported.
_AS_IMPORTED = """
    SELECT number, unnest(questions) AS id, generate_subscripts(questions, 1) AS position,
        unnest(coalesce(display_ids, questions)) AS display_id
    FROM imports WHERE dataset = ? AND len(files) > 0
"""
# Each version of each question, with the key and the checks that its replies are scored by.
AS_SCORED = """
    SELECT q.* REPLACE (coalesce(k.key, q.key) AS key, coalesce(k.checks, q.checks) AS checks),
        coalesce(k.original, q.key) AS original
    FROM questions q LEFT JOIN (
        FROM scoring_keys
        QUALIFY number = max(number) OVER (PARTITION BY dataset, question, version)
    ) k ON k.dataset = q.dataset AND k.question = q.id AND k.version = q.version
"""
_JSON_COLUMNS = ("options", "tags", "checks", "image_sources", "from_details", "conversation")


@dataclass(frozen=True)
class Dataset:
    name: str
    note: str
    questions: int
    with_images: int
    with_hints: int
    kind: str


@dataclass(frozen=True, slots=True)
class Outline:
    """Enough of a question to choose it for a run, without the weight of its text."""

    id: str
    display_id: str
    version: int
    images: tuple[str, ...]
    has_hint: bool
    unfetched: bool


def datasets(db: Database) -> list[Dataset]:
    """The study's datasets, the one imported last first."""
    rows = db.rows(f"""
        SELECT d.name, d.note, count(*) AS questions,
            count_if(len(q.images) > 0) AS with_images, count_if(q.hint <> '') AS with_hints,
            any_value(q.kind) AS kind
        FROM datasets d JOIN ({CURRENT}) c ON c.dataset = d.name
        JOIN questions q USING (dataset, id, version)
        GROUP BY d.name, d.note, d.created_at ORDER BY d.created_at DESC
    """)
    return [Dataset(**row) for row in rows]


def added_since(db: Database, dataset: str, when: datetime) -> set[str]:
    """The questions that first came into the study after that time."""
    sql = """SELECT id
        FROM (SELECT unnest(questions) AS id, created_at FROM imports WHERE dataset = ?)
        GROUP BY id HAVING min(created_at) > ?"""
    return {id for (id,) in db.stream(sql, [dataset, when])}


def kind(db: Database, dataset: str) -> str:
    rows = db.rows("SELECT kind FROM questions WHERE dataset = ? LIMIT 1", [dataset])
    return str(rows[0]["kind"]) if rows else Question.kind


def exists(db: Database, dataset: str) -> bool:
    return bool(db.rows("SELECT 1 FROM datasets WHERE name = ?", [dataset]))


def require(db: Database, dataset: str) -> None:
    if not exists(db, dataset):
        names = ", ".join(f"“{other.name}”" for other in datasets(db))
        fix = f"It has: {names}." if names else "Import one first."
        raise BenchkitError(f"The study has no dataset named “{dataset}”. {fix}")


def questions(db: Database, dataset: str) -> list[Question]:
    require(db, dataset)
    rows = db.rows(
        f"""SELECT q.*, display_id
        FROM ({CURRENT}) c JOIN questions q USING (dataset, id, version)
        WHERE dataset = ? ORDER BY position""",
        [dataset],
    )
    return [_from_row(row) for row in rows]


def removed(db: Database, dataset: str) -> list[Question]:
    """The questions that have left the exam, as they last were."""
    sql = f"""SELECT DISTINCT id FROM questions ANTI JOIN ({CURRENT}) USING (dataset, id)
        WHERE dataset = ?"""
    removed_ids = [id for (id,) in db.stream(sql, [dataset])]
    return (
        list({q.id: q for q in all_versions(db, dataset, removed_ids)}.values())
        if removed_ids
        else []
    )


def holding_most_of(db: Database, stems: Sequence[str]) -> str | None:
    """The dataset that has more than half of these stems, if there is one."""
    sql = f"""SELECT dataset FROM ({CURRENT}) JOIN questions USING (dataset, id, version)
        SEMI JOIN given USING (stem) GROUP BY dataset HAVING 2 * count(DISTINCT stem) > ?
        ORDER BY count(DISTINCT stem) DESC, dataset"""
    given = [{"stem": stem} for stem in set(stems)]
    rows = db.rows(sql, [len(given)], given=given) if given else []
    return str(rows[0]["dataset"]) if rows else None


def outlines(db: Database, dataset: str) -> list[Outline]:
    require(db, dataset)
    rows = db.stream(
        f"""SELECT id, display_id, version, images, hint <> '', contains(tags, ?)
        FROM ({CURRENT}) c JOIN questions q USING (dataset, id, version)
        WHERE dataset = ? ORDER BY position""",
        [f'"{UNFETCHED}":', dataset],
    )
    return [
        Outline(id, display_id, version, tuple(images), *rest)
        for id, display_id, version, images, *rest in rows
    ]


def display_ids(db: Database, dataset: str) -> dict[str, str]:
    """By permanent id, the id that people know a question by; the current ones first, in order.

    One that has left the exam keeps its last id, with a mark where another question has it now.
    """
    sql = f"""SELECT id, arg_max(display_id, number) FROM ({_AS_IMPORTED})
        GROUP BY id ORDER BY max(number) DESC, arg_max(position, number)"""
    owners: dict[str, str] = {}
    for id, last_id in db.stream(sql, [dataset]):
        candidate, number = last_id, 1
        while candidate in owners:
            candidate = f"{last_id} (removed)" if number == 1 else f"{last_id} (removed {number})"
            number += 1
        owners[candidate] = id
    return {id: display_id for display_id, id in owners.items()}


def display_names(db: Database, dataset: str) -> dict[str, str]:
    """As `display_ids`, for prose: a question whose id benchkit made is called by its place."""
    sql = f"SELECT id, position FROM ({CURRENT}) WHERE dataset = ?"
    positions = dict(db.stream(sql, [dataset]))
    return {
        id: f"no. {positions[id]}"
        if id in positions and re.fullmatch(GENERATED_ID, display_id)
        else display_id
        for id, display_id in display_ids(db, dataset).items()
    }


def was_renumbered(db: Database, dataset: str) -> bool:
    sql = f"FROM ({_AS_IMPORTED}) GROUP BY display_id HAVING count(DISTINCT id) > 1"
    return bool(db.rows(f"SELECT 1 {sql} LIMIT 1", [dataset]))


def had_other_options(db: Database, dataset: str) -> bool:
    sql = "FROM questions WHERE dataset = ? GROUP BY id HAVING count(DISTINCT options) > 1"
    return bool(db.rows(f"SELECT 1 {sql} LIMIT 1", [dataset]))


def last_change(db: Database, dataset: str) -> str:
    """A token for the state of a dataset's questions, which replies and labels leave alone."""
    sql = "SELECT concat(max(number), ' ', max(created_at)) AS mark FROM imports WHERE dataset = ?"
    return str(db.rows(sql, [dataset])[0]["mark"])


def measures(db: Database, dataset: str) -> pd.DataFrame:
    """For each question: its length in tokens, as text.tokens has it, and what else is counted."""
    return db.arrow_frame(
        f"""SELECT id AS question, len(images) AS images, hint <> '' AS has_hint, human_correct,
            len(json_keys(options)) AS options, points,
            list_contains(key, '{key_text.EITHER}') AS either, if(either, 1, len(key)) AS keys,
            (strlen(context || stem) + coalesce(
                list_sum([strlen(text) for text in json_extract_string(options, '$.*')]), 0
            )::BIGINT + 3) // 4 AS length, position IS NULL AS is_removed
        FROM ({_COUNTED}) JOIN questions USING (dataset, id, version)
        WHERE dataset = ? ORDER BY position, id""",
        [dataset],
    ).set_index("question")


def tags(db: Database, dataset: str, with_removed: bool = False) -> dict[str, dict[str, list[str]]]:
    """For each tag and each of its values, the ids of the questions that have it."""
    ids_by_tag: dict[str, dict[str, list[str]]] = {}
    sql = f"""SELECT id, tags FROM ({_COUNTED if with_removed else CURRENT})
        JOIN questions USING (dataset, id, version)
        WHERE dataset = ? AND tags <> '{{}}' ORDER BY position, id"""
    for id, tags_json in db.stream(sql, [dataset]):
        for name, values in json.loads(tags_json).items():
            for value in [values] if isinstance(values, str) else values:
                ids_by_tag.setdefault(name, {}).setdefault(value, []).append(id)
    return ids_by_tag


def in_versions(db: Database, dataset: str, versions: Mapping[str, int]) -> dict[str, Question]:
    asked = as_answered(db, ((dataset, id, version) for id, version in versions.items()))
    return {question.id: question for question in asked.values()}


def as_answered(
    db: Database, asked: Iterable[tuple[str, str, int]]
) -> dict[tuple[str, str, int], Question]:
    """By dataset, id and version: that wording, with the key and checks that now apply to it."""
    wanted = [{"dataset": d, "id": id, "version": version} for d, id, version in set(asked)]
    sql = f"FROM ({AS_SCORED}) SEMI JOIN wanted USING (dataset, id, version)"
    rows = db.rows(sql, wanted=wanted) if wanted else []
    return {(row["dataset"], row["id"], row["version"]): _from_row(row) for row in rows}


def question(db: Database, dataset: str, id: str, version: int) -> Question:
    return in_versions(db, dataset, {id: version})[id]


def all_versions(db: Database, dataset: str, ids: Sequence[str] | None = None) -> list[Question]:
    """Every version of these questions, or of all that the dataset ever had; oldest first."""
    sql = """FROM questions WHERE dataset = $1 AND ($2 IS NULL OR list_contains($2::TEXT[], id))
        ORDER BY version"""
    display_id_of, image_names = display_ids(db, dataset), image_pieces.names(db)
    versions = []
    for row in db.rows(sql, [dataset, ids and list(ids)]):
        version = _from_row(row | {"display_id": display_id_of[row["id"]]})
        if version.images and not version.image_sources:  # formats 1 and 2 kept only the names
            sources = tuple(ImageSource("file name", image_names[sha]) for sha in version.images)
            version = replace(version, image_sources=sources)
        versions.append(version)
    return versions


def images(db: Database, hashes: Iterable[str]) -> tuple[Image, ...]:
    return tuple(image_pieces.load(db, sha) for sha in hashes)


def save(
    db: Database, dataset: str, exam: Sequence[Question], files: Sequence[str], note: str = ""
) -> None:
    """Make `exam` the dataset. The versions that the study lacks are added; their images are in."""
    with db.transaction():
        if not exists(db, dataset):
            db.insert("datasets", [{"name": dataset, "note": note, "created_at": now()}])
        stored = set(db.stream("SELECT id, version FROM questions WHERE dataset = ?", [dataset]))
        db.insert(
            "questions", [_to_row(dataset, q) for q in exam if (q.id, q.version) not in stored]
        )
        _add_import(db, dataset, exam, files)


def save_edited(db: Database, dataset: str, edited: Mapping[str, Question]) -> None:
    """New versions of some questions, by id. One that has left the exam stays out of it."""
    with db.transaction():
        db.insert("questions", [_to_row(dataset, question) for question in edited.values()])
        _add_import(db, dataset, [edited.get(q.id, q) for q in outlines(db, dataset)], [])


def _add_import(
    db: Database, dataset: str, exam: Sequence[Question | Outline], files: Sequence[str]
) -> None:
    earlier = db.rows("SELECT number FROM imports WHERE dataset = ?", [dataset])
    entry = {
        "dataset": dataset,
        "number": len(earlier) + 1,
        "files": list(files),
        "questions": [q.id for q in exam],
        "versions": [q.version for q in exam],
        "created_at": now(),
    }
    if any(q.display_id != q.id for q in exam):
        entry["display_ids"] = [q.display_id for q in exam]
    db.insert("imports", [entry])


def _to_row(dataset: str, q: Question) -> dict[str, Any]:
    row = vars(q) | {"dataset": dataset, "wording": q.wording, "created_at": now()}
    row["key"] = q.full_key
    del row["display_id"], row["either"], row["change"]
    return row | {name: json.dumps(row[name], ensure_ascii=False) for name in _JSON_COLUMNS}


def _from_row(row: dict[str, Any]) -> Question:
    fields = {name: row[name] for name in Question.__dataclass_fields__ if name in row}
    fields |= {name: json.loads(row[name]) for name in ("options", "tags")}
    fields |= {"key": key_text.letters(row["key"]), "either": key_text.EITHER in row["key"]}
    fields["images"] = tuple(row["images"])
    fields["from_details"] = tuple(json.loads(row["from_details"]))
    fields["conversation"] = tuple(Message(*turn) for turn in json.loads(row["conversation"]))
    fields["checks"] = checks_from_json(row["checks"])
    fields["image_sources"] = tuple(ImageSource(*s) for s in json.loads(row["image_sources"]))
    return Question(**fields)


def checks_from_json(text: str) -> tuple[Check, ...]:
    return tuple(Check(kind, tuple(values)) for kind, values in json.loads(text))
