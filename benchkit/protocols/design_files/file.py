"""What a design file holds. It has no key to any service, and nothing of the exam's text."""

import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PositiveInt, ValidationError, create_model

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Model
from benchkit.core.settings import SETTINGS
from benchkit.importing import limits
from benchkit.importing.formats import decoding
from benchkit.protocols.design import DocumentEntry, ProtocolDesign, StrictModel

# What else of an exam, besides its content, some requests depend on.
Layout = Literal["ids", "order", "tags"]

Word = Annotated[str, Field(pattern=r"\S")]


class PassMarkEntry(StrictModel):
    value: float
    unit: Literal["points", "percent"]
    where: list[str] = []  # the part of the exam, as TAG=VALUE


class DatasetEntry(StrictModel):
    """Here and in the other entries, a question goes by the hash of its wording."""

    name: str
    sha256: str = ""  # of its questions and keys; without it, the name alone finds it
    file: str = ""  # from the design file, to import where the study lacks it
    pass_mark: float | None = None  # percent
    examinees: float | None = None  # their mean, in percent
    examinees_sd: float | None = None
    excluded: list[str] | None = None  # None leaves it to the study
    credited: list[str] = []  # to all
    corrected_keys: dict[str, str] = {}
    pass_marks: list[PassMarkEntry] = []  # those in points, or for a part
    points: str = ""  # a hash of the questions' points, if they have any
    layout: dict[Layout, str] = {}  # a hash of each that the design relies on


class VariantEntry(StrictModel):
    """One of the user's own, from one of the first three; or the check of any."""

    dataset: str
    name: str
    words: list[tuple[Word, Word]] = []
    sentence: str = ""
    version: str = ""  # the name of a file beside the design file, where the study lacks it
    columns: dict[str, str] = {}  # the roles of that file's columns
    by_order: bool = False
    sha256: str = ""  # of the version's questions and keys
    left_out: list[str] = []


class Asked(StrictModel):
    """Questions that a run asked. Where a prompt holds many, these are one prompt's."""

    questions: str = Field(pattern=r"\S")  # with spaces between them
    repeats: list[PositiveInt] = Field([1], min_length=1)  # in which of the repeats


def _with_settings(names: Iterable[str]) -> Any:
    """A base for an entry, with these run settings as its fields."""
    declared: dict[str, Any] = {
        name: (SETTINGS[name].type, SETTINGS[name].default) for name in names
    }
    return create_model("Settings", __base__=StrictModel, **declared)


# The address is part of the model, and a preset's values are written out.
_NOT_IN_A_FILE = ("name", "base_url", "preset", "concurrency", "max_cost", "batch_api")
_RunSettings = _with_settings(name for name in SETTINGS if name not in _NOT_IN_A_FILE)
_PresetSettings = _with_settings(["prompt", "output", "temperature", "max_tokens"])


class RunEntry(_RunSettings):  # type: ignore[misc, valid-type]
    """A run in a design file. Its other fields are the flags of `benchkit run`."""

    name: str
    dataset: str
    model: str
    instruction: str | None = None
    documents: list[DocumentEntry] = []
    chosen_as: str = ""  # how those below were chosen, in words
    asked: list[Asked] = []  # in place of the flags that choose questions


class Preset(_PresetSettings):  # type: ignore[misc, valid-type]
    instruction: str | None = None


class Analysis(StrictModel):
    test: str = "mcnemar"
    baseline: str = ""


class Result(StrictModel):
    n: int
    accuracy: float
    older_wording: int = 0  # its replies to questions that were reworded or removed since


class DesignFile(StrictModel):
    benchkit: str = ""  # the release that wrote it
    datasets: list[DatasetEntry] = []
    variants: list[VariantEntry] = []
    presets: dict[str, Preset] = {}
    protocols: list[ProtocolDesign] = []
    runs: list[RunEntry] = []
    analysis: Analysis = Analysis()
    results: dict[str, Result] = {}  # by run, as they stood


def read(path: Path) -> DesignFile:
    try:
        return DesignFile(
            **tomllib.loads(decoding.decode(path.name, limits.read_bytes(path), None)[0])
        )
    except tomllib.TOMLDecodeError as error:
        raise BenchkitError(f"{path.name} is not TOML: {error}. Correct it.") from None
    except ValidationError as error:
        raise BenchkitError(
            "\n".join(f"{path.name}, {_error_text(each)}" for each in error.errors())
        ) from None


def _error_text(error: Any) -> str:
    *within, field = (str(part + 1) if isinstance(part, int) else part for part in error["loc"])
    place = " ".join(within) or "at the top"
    if error["type"] == "missing":
        return f"{place}: the field “{field}” is missing. Add it."
    if error["type"] != "extra_forbidden":
        return f"{place}: {field} is {error['input']!r}. {error['msg']}."
    kinds: tuple[type[BaseModel], ...] = (
        DesignFile,
        DatasetEntry,
        PassMarkEntry,
        VariantEntry,
        RunEntry,
        Asked,
        ProtocolDesign,
        DocumentEntry,
        Analysis,
        Result,
    )
    close = get_close_matches(
        field, {name for kind in kinds for name in kind.model_fields} - {field}, 1
    )
    return f"{place}: there is no field “{field}” here. " + (
        f"Did you mean “{close[0]}”?" if close else "Remove it."
    )


def model_text(model: Model) -> str:
    return f"{model}@{model.base_url}" if model.base_url else str(model)
