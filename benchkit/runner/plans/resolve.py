"""A spec's settings, with its prompt and preset filled in, or the reason why they do not fit."""

import re
from typing import Any

from benchkit import providers
from benchkit.core import request_options, run_specs
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Model
from benchkit.core.settings import SETTINGS, Prompting, RunSpec, Sampling, Settings, values_of
from benchkit.core.text import some, storable
from benchkit.providers import privacy
from benchkit.store import Database, study_settings
from benchkit.tasks import kinds, own_prompts, prompts, variants

# The model, the question and its form; all that would change how a reply comes back; and secrets,
# since options are saved in the study and printed in the manuscript.
_RESERVED_OPTIONS = re.compile(
    "model|messages|input|prompt|system|instructions|tools|tool_choice|response_format|format"
    "|stream|stream_options|background|n|store|truncate|shift|api_key"
)
_OTHER_NAMES = {"max_tokens": ("max_completion_tokens", "num_predict")}


def presets(db: Database) -> dict[str, dict[str, Any]]:
    return study_settings.of_kind(db, "preset")


def settings(db: Database, spec: RunSpec, model: Model) -> Settings:
    preset = _preset(db, spec)
    given = {
        name: getattr(spec, name)
        for name in ("prompt", "instruction", "output", "temperature", "max_tokens")
    }
    if spec.prompt:
        preset.pop("instruction", None)
    given = {name: preset.get(name) if value is None else value for name, value in given.items()}
    limit, plus_input = run_specs.token_limit(given.pop("max_tokens"))
    given |= values_of(spec, Sampling, Prompting) | {
        "max_tokens": limit or providers.default_max_tokens(model),
        "plus_input": plus_input,
        "api": spec.api,
        "option": request_options.canonical(spec.option),
        "system": storable(spec.system).strip(),
        "documents": tuple(sorted(set(spec.documents))),
        "documents_as": spec.documents_as if spec.documents else None,
        "joined_by": spec.joined_by if spec.documents or spec.batch > 1 else None,
        "validator": spec.validator and providers.server_url("openai", spec.validator),
    }
    given |= variants.settings(db, spec.dataset, spec.variant, spec.variant_seed, spec.shuffle)
    prompt = given.pop("prompt") or ("bare" if spec.batch > 1 else None)
    resolved = prompts.settings(
        own_prompts.library(db, spec.dataset), prompt, spec.specialty, **given
    )
    _check(db, spec.dataset, resolved, model)
    return resolved


def _preset(db: Database, spec: RunSpec) -> dict[str, Any]:
    known = presets(db) if spec.preset else {"": {}}
    if spec.preset not in known:
        hint = f"It has: {some(list(known))}." if known else "A settings search makes one."
        raise BenchkitError(f"The study has no preset “{spec.preset}”. {hint}")
    return known[spec.preset]


def _check_options(resolved: Settings) -> None:
    """An option must not make a request differ from what the run's record says of it."""
    options = {name.lower(): v for name, v in request_options.values(resolved.option).items()}
    if reserved := list(filter(_RESERVED_OPTIONS.fullmatch, options)):
        raise BenchkitError(
            f"“{reserved[0]}” cannot be given as an option. Leave it out (--option)."
        )
    for name, setting in SETTINGS.items():
        # Services have levels of reasoning that we lack, so that one clashes only if it is set.
        if setting.sent_as and (name != "reasoning_effort" or resolved.reasoning_effort):
            paths = [*setting.sent_as.values(), *_OTHER_NAMES.get(name, ())]
            if path := next((each for each in paths if request_options.has(options, each)), ""):
                raise BenchkitError(
                    f"The option {path} is a setting that benchkit has. Give it there instead "
                    f"(--{name.replace('_', '-')})."
                )


def _check(db: Database, dataset: str, resolved: Settings, model: Model) -> None:
    for name in sorted(kinds.foreign_settings(kinds.of_dataset(db, dataset))):
        if getattr(resolved, name) != getattr(Settings("", ""), name):
            raise BenchkitError(
                f"The setting {name} is not for the kind of task that “{dataset}” holds. Leave it "
                f"out (--{name.replace('_', '-')})."
            )
    if resolved.validator:
        privacy.check(db, Model("", "", resolved.validator))
    _check_options(resolved)
    for is_wrong, message in (
        (
            resolved.api and model.provider != "openai",
            f"{model} has one API only. Leave out the choice of API (--api).",
        ),
        (
            model.provider == "anthropic" and (resolved.temperature or 0) > 1,
            f"The temperature is {resolved.temperature}. For {model}, give 0 to 1.",
        ),
        (
            resolved.batch > 1
            and (resolved.condition != "none" or resolved.output != "text" or not resolved.letters),
            "Many questions in one prompt go as text with their letters, and come back as a "
            "table. Leave out the images and the reply's form.",
        ),
        (
            not resolved.letters and resolved.output != "text",
            "A prompt without letters needs free text as the reply's form.",
        ),
        (
            resolved.documents_as == "file" and model.provider in ("ollama", "local"),
            f"{model} takes no files. Send the documents as text (--documents-as text).",
        ),
    ):
        if is_wrong:
            raise BenchkitError(message)
