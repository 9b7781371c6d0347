"""JSON, JSON Lines and Parquet: files that hold a record for each question."""

import io
import json
import math
import re
from typing import Any

from benchkit.core.errors import BenchkitError
from benchkit.importing import limits, names
from benchkit.importing.table import Picture, Problem, Row, SourceTable, as_text, quoted

_VALUE_SEPARATOR = re.compile(r"[\s,\ufeff\x1e]*")


def read_json(file: str, text: str) -> list[SourceTable]:
    values = parse_json(file, re.sub(r"\A\s*```\w*|```\s*\Z", "", text))  # as a chat gives it
    if len(values) != 1:
        return [_table(file, "", [(f"line {line}", value) for line, value in values])]
    lists = _record_lists(values[0][1])
    return [
        _table(file, name if len(lists) > 1 else "", _numbered(records, name, len(lists) > 1))
        for name, records in lists.items()
    ]


def read_parquet(file: str, data: bytes) -> list[SourceTable]:
    import pyarrow.parquet

    source = pyarrow.parquet.ParquetFile(io.BytesIO(data))
    metadata = source.metadata
    unpacked = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
    limits.check_size(f"{file}, unpacked,", unpacked, limits.MAX_UNPACKED)
    if metadata.num_rows * metadata.num_columns > limits.MAX_CELLS:
        raise BenchkitError(f"{file} has over {limits.MAX_CELLS:,} cells. Split it.")
    return [_table(file, "", _numbered(source.read().to_pylist(), "", False))]


def parse_json(file: str, text: str) -> list[tuple[int, Any]]:
    """Each JSON value in the text, after its line. Numbers stay as written: 1.10 is not 1.1."""
    decoder = json.JSONDecoder(
        parse_float=str,
        parse_int=str,
        parse_constant=lambda _: None,  # pandas writes an empty cell as NaN
        object_pairs_hook=_reject_duplicate_keys,
        strict=False,
    )
    values, line, counted_to, offset = [], 1, 0, 0
    while (offset := _VALUE_SEPARATOR.match(text, offset).end()) < len(text):  # type: ignore[union-attr]
        line, counted_to = line + text.count("\n", counted_to, offset), offset
        try:
            value, offset = decoder.raw_decode(text, offset)
        except json.JSONDecodeError as error:
            raise BenchkitError(
                f"{file}, line {error.lineno}, character {error.colno}: this is not valid JSON "
                f"({error.msg}). Correct it there; comments and a comma after the last item are "
                "not allowed."
            ) from None
        except RecursionError:
            raise _nesting_error(f"{file}, line {line}") from None
        except KeyError as duplicate:
            raise BenchkitError(
                f"{file}, from line {line}: an object has the field {quoted(duplicate.args[0])} "
                "twice, with different values. Keep one."
            ) from None
        values.append((line, value))
    return values


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        for name, value in pairs:
            if record[name] != value:
                raise KeyError(name)
    return record


def _record_lists(value: Any, depth: int = 0) -> dict[str, list[Any]]:
    """The lists of records in a file's one value, by name."""
    if isinstance(value, list):
        return {"": value}
    if not isinstance(value, dict) or not value or depth > 3:
        return {"": [value]}
    members = list(value.values())
    is_record = any(
        names.role(name)[0] == "stem" and names.role(name)[1] < 6 and isinstance(cell, str)
        for name, cell in value.items()
    )
    if is_record or {"prompt", "rubrics"} <= value.keys():  # HealthBench's are both lists
        return {"": [value]}
    lists = {name: v for name, v in value.items() if isinstance(v, list) and v}
    if record_lists := {name: v for name, v in lists.items() if isinstance(v[0], dict)}:
        return record_lists
    if all(isinstance(v, dict) for v in members):
        if len(members) == 1 and (wrapped := _record_lists(members[0], depth + 1)) != {"": members}:
            return wrapped
        if sum(bool(names.role(name)[0]) for name in value) < 2:  # by id, as in PubMedQA
            return {"": [{"id": name} | record for name, record in value.items()]}
        rows = dict.fromkeys(row for column in members for row in column)  # pandas' own default
        return {"": [{name: column.get(row) for name, column in value.items()} for row in rows]}
    return {"": [value]}


def _numbered(records: list[Any], name: str, several: bool) -> list[tuple[str, Any]]:
    prefix = f"“{name}”, " if several else ""
    return [(f"{prefix}record {number}", record) for number, record in enumerate(records, start=1)]


def _table(file: str, sheet: str, records: list[tuple[str, Any]]) -> SourceTable:
    table = SourceTable(file, sheet, [], [])
    columns: dict[str, str] = {}
    for where, record in records:
        place = f"{file}, {where}"
        if not isinstance(record, dict):
            cause = f"{quoted(record)} is not an object with named fields."
            table.problems.append(
                Problem("bad row", place, cause, "Write it as one, or remove it.")
            )
            continue
        row = Row(place, {})
        if isinstance(nested := record.get("question"), dict):  # with its stem and choices inside
            record = {name: v for name, v in record.items() if name != "question"} | nested
        for name, value in record.items():
            # "Answer" in one record and "answer" in the next are one column.
            column = columns.setdefault(as_text(name).casefold(), as_text(name))
            if column in row.cells:
                column = columns.setdefault(f"\0{name}", f"{as_text(name)} (2)")
            row.cells[column] = _cell(value, row, 0)
        table.rows.append(row)
    table.columns = list(columns.values())
    return table


def _cell(value: Any, row: Row, depth: int) -> Any:
    if depth > limits.MAX_NESTING:
        raise _nesting_error(row.place)
    if isinstance(value, dict) and isinstance(value.get("bytes"), bytes):  # Hugging Face's form
        value = value["bytes"]
    if isinstance(value, bytes):
        row.pictures.append(Picture(f"picture {len(row.pictures) + 1}", value))
        return ""
    if isinstance(value, dict):
        return {as_text(name): _cell(item, row, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_cell(item, row, depth + 1) for item in value]
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.15g}"
    return str(value).lower() if isinstance(value, bool) else as_text(value)


def _nesting_error(place: str) -> BenchkitError:
    return BenchkitError(
        f"{place}: lists or objects are nested over {limits.MAX_NESTING} deep. Flatten them."
    )
