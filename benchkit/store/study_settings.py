"""What the user has set for the whole study, such as their own prompts."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from benchkit.core.records import now
from benchkit.store.file.database import Database

Kind = Literal[
    "prompt",
    "preset",
    "privacy",
    "review",
    "rubric",
    "model",
    "exam",
    "excluded",
    "credited",
    "pass marks",
    "set aside",
    "protocol",
    "mend",
    "mends",
    "former run",
    "passed name",
    "count",
    "plan",
    "deleted run",
    "blank",
    "place",
    "run choice",
    "tag name",
    "judge",
]


@dataclass(frozen=True, kw_only=True)
class StoredProtocol:
    """A protocol that has been started. Study files hold the names of these fields."""

    runs: dict[str, str] = field(default_factory=dict)  # ids, by role
    decided: dict[str, Any] = field(default_factory=dict)
    tuning: list[str] = field(default_factory=list)  # the questions on which settings were chosen
    finished: bool = False
    design: dict[str, Any]  # a ProtocolDesign as JSON

    @property
    def dataset(self) -> str:
        return str(self.design["dataset"])

    @property
    def document_hashes(self) -> list[str]:
        return [document["sha256"] for document in self.design.get("documents", ())]


def protocols(db: Database) -> dict[str, StoredProtocol]:
    return {name: StoredProtocol(**fields) for name, fields in of_kind(db, "protocol").items()}


def put(db: Database, kind: Kind, name: str, value: Any) -> None:
    """Store a setting; None removes it. Earlier values stay in the file."""
    put_all(db, kind, {name: value})


def of_kind(db: Database, kind: Kind) -> dict[str, Any]:
    rows = db.rows("SELECT name, value FROM choices WHERE kind = ? ORDER BY number", [kind])
    latest = {row["name"]: json.loads(row["value"]) for row in rows}
    return {name: value for name, value in latest.items() if value is not None}


class Saved(NamedTuple):
    value: Any
    at: datetime
    number: int  # in the order of all settings, which holds even where a clock was wrong


def history(db: Database, kind: Kind, name: str) -> list[Saved]:
    """Each value that a setting has had; the oldest first."""
    sql = """SELECT value, created_at, number FROM choices WHERE kind = ? AND name = ?
        ORDER BY number"""
    return [Saved(json.loads(value), *rest) for value, *rest in db.stream(sql, [kind, name])]


def put_within(db: Database, kind: Kind, dataset: str, values: Mapping[str, Any]) -> None:
    """Store settings that belong to one dataset."""
    put_all(db, kind, {f"{dataset}\n{name}": value for name, value in values.items()})


def put_all(db: Database, kind: Kind, values: Mapping[str, Any]) -> None:
    rows = [
        {"kind": kind, "name": name, "value": json.dumps(value), "created_at": now()}
        for name, value in values.items()
    ]
    db.insert("choices", rows)


def within(db: Database, kind: Kind, dataset: str) -> dict[str, Any]:
    prefix = f"{dataset}\n"
    return {k.removeprefix(prefix): v for k, v in of_kind(db, kind).items() if k.startswith(prefix)}
