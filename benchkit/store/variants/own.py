"""The variants that the user has made."""

import json

from benchkit.core.records import OtherWording, OwnVariant
from benchkit.store.file.database import Database

_LATEST = """FROM own_variants WHERE dataset = ?
    QUALIFY number = max(number) OVER (PARTITION BY name) AND definition NOT NULL"""


def kinds(db: Database, dataset: str) -> dict[str, str]:
    """The kind of each, by name."""
    return dict(db.stream(f"SELECT name, kind {_LATEST} ORDER BY name", [dataset]))


def load(db: Database, dataset: str, name: str) -> OwnVariant | None:
    rows = db.rows(f"SELECT definition FROM ({_LATEST}) WHERE name = ?", [dataset, name])
    if not rows:
        return None
    fields = json.loads(rows[0]["definition"])
    fields["words"] = tuple(map(tuple, fields["words"]))
    fields["version"] = {id: OtherWording(*each) for id, each in fields["version"].items()}
    return OwnVariant(**fields)


def save(db: Database, dataset: str, variant: OwnVariant) -> None:
    row = {"dataset": dataset, "name": variant.name, "kind": variant.kind}
    db.insert("own_variants", [row | {"definition": json.dumps(vars(variant))}])


def remove(db: Database, dataset: str, name: str) -> None:
    db.insert("own_variants", [{"dataset": dataset, "name": name, "kind": ""}])
