"""Check a run as the user describes it, and make a grid of such runs."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from numbers import Real
from typing import TypeVar

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Model
from benchkit.core.settings import PLAIN, SETTINGS, Condition, RunSpec, Settings

T = TypeVar("T")


def grid(
    spec: RunSpec,
    models: Sequence[str] = (),
    prompts: Sequence[str] = (),
    conditions: Sequence[Condition] = (),
    temperatures: Sequence[float] = (),
    variants: Sequence[str] = (),
) -> list[RunSpec]:
    """Every combination; an empty list stands for the spec's own. A model's runs come together."""
    models, asked = _distinct(models, spec.model), _distinct(prompts, spec.prompt)
    conditions = _distinct(conditions, spec.condition)
    tried = _distinct(temperatures, spec.temperature)
    changed = _distinct(variants, spec.variant)
    named_as = titles(models)
    if spec.price and len(models) > 1:
        raise BenchkitError(
            "A price is that of one model. Start that model alone with it; it is remembered."
        )
    specs = []
    for model, prompt, condition, temperature, variant in product(
        models, asked, conditions, tried, changed
    ):
        label = [str(prompt)] if len(asked) > 1 else []
        label += [f"T={temperature:g}"] if len(tried) > 1 else []
        named = [named_as[model]] if len(models) > 1 else []
        named += [condition, *label] if len(conditions) > 1 else label
        named += [variant] if len(changed) > 1 and variant not in ("", PLAIN) else []
        cell = replace(spec, model=model, prompt=prompt, condition=condition)
        cell = replace(cell, temperature=temperature, variant=variant)
        name = spec.name and ", ".join([spec.name, *named])
        specs.append(replace(cell, name=name, label=", ".join(label)))
    return specs


def like(spec: RunSpec, settings: Settings) -> RunSpec:
    """The spec with a stored run's settings, so that it comes to the same."""
    own = {name: value for name, value in vars(settings).items() if hasattr(spec, name)}
    if settings.plus_input:
        own["max_tokens"] = f"input+{settings.max_tokens}"
    return replace(spec, **own, preset="")


def titles(models: Sequence[str]) -> dict[str, str]:
    """By model as typed: its short name, or as much more as tells it from the others."""
    plain = [model.partition("@http")[0] for model in models]
    short = [Model("", model).short_name for model in plain]
    distinct = next((each for each in (short, plain) if len(set(each)) == len(each)), models)
    return dict(zip(models, distinct, strict=True))


def token_limit(given: int | str | None) -> tuple[int | None, bool]:
    """The number, and whether the prompt's length is added to it."""
    if given is None:
        return None, False
    match = re.fullmatch(r"(input\+)?([0-9]{1,7})", str(given).replace(" ", "").casefold())
    if not match or not 1 <= int(match[2]) <= 1_000_000:
        raise BenchkitError(
            f"The token limit is “{given}”. Give a number from 1 to 1,000,000, or input+512."
        )
    return int(match[2]), bool(match[1])


def check(spec: RunSpec) -> None:
    for name, setting in SETTINGS.items():
        if (value := getattr(spec, name)) is None and setting.default is None:
            continue
        if setting.values and (value or setting.default) and value not in setting.values:
            allowed = ", ".join(setting.values)
            raise BenchkitError(
                f"The setting {setting.words} is “{value}”, which is not one of: {allowed}."
            )
        if setting.bounds:
            least, most = setting.bounds
            if not (isinstance(value, Real) and least <= float(value) <= most):
                raise BenchkitError(
                    f"The setting {setting.words} is {value!r}. "
                    f"It must be from {least:,} to {most:,}."
                )


def check_money(price: Sequence[float] | None, max_cost: float | None) -> None:
    if price is not None and (len(price) != 2 or not all(0 <= p < math.inf for p in price)):
        raise BenchkitError(
            "A price is two amounts in US dollars, for a million tokens in and for a million "
            "out, such as 2.5,10."
        )
    if max_cost is not None and not max_cost > 0:
        raise BenchkitError(f"The spending cap is {max_cost}. Give an amount above 0.")


def _distinct(values: Sequence[T], otherwise: T) -> list[T]:
    return list(dict.fromkeys(values)) or [otherwise]
