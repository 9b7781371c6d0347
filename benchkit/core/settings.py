"""Every setting of a run, declared once.

A field that carries a `Setting` gets its flag, its field on the Run page, its keyword of
`Study.run`, its line in a design file and its words in the manuscript from here. Study files and
design files hold the fields' names, so a released name never changes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

Condition = Literal["none", "image", "caption", "hint"]
Output = Literal["text", "instructed", "structured"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Environment = Literal["api", "server", "laptop"]
OpenAiApi = Literal["chat", "responses", "completions"]  # which most other services speak too
Api = Literal[OpenAiApi, "anthropic", "ollama", "local"]
Slot = tuple[str, int]  # a question's id, and the repeat

CONDITIONS: tuple[Condition, ...] = get_args(Condition)
# The name that --variant takes for no variant; and that of the one which sets `shuffle`.
PLAIN, SHUFFLED = "plain", "shuffled"
_COUNT, _SEED = (1, 1_000_000), (0, 2**31 - 1)
_MODELS_OWN = "The model's own"


@dataclass(frozen=True, eq=False)
class Setting:
    """What is known of a setting. Its name, type and default are those of its field."""

    label: str  # of its field on a page
    help: str
    metavar: str = ""  # what stands for its value after the flag
    bounds: tuple[float, float] | None = None  # both are allowed
    if_empty: str = ""  # what holds where no value is given
    choices: Mapping[str, str] = field(default_factory=dict)  # by value, where that needs words
    folded: bool = False  # the Run page shows it under “More settings”
    several: bool = False  # each of several values makes a run of its own
    reported_as: str = ""  # in the table of models and the Methods, with {} for the value
    # Its name in a request's body, with dots for nesting. An API that is not named lacks it.
    sent_as: Mapping[Api, str] = field(default_factory=dict)
    refused_as: str = ""  # a pattern for a server's refusal, if that does not use the name

    name: str = field(default="", kw_only=True)
    type: Any = field(default=None, kw_only=True)
    default: Any = field(default=None, kw_only=True)

    @property
    def words(self) -> str:
        return self.name.replace("_", " ")

    @property
    def value_type(self) -> Any:
        """Its type without None. Where a number or a text will do, that is text."""
        is_union = get_origin(self.type) in (Union, UnionType)
        types = [t for t in get_args(self.type) if t is not NoneType] if is_union else [self.type]
        return types[0] if len(types) == 1 else str

    @property
    def values(self) -> tuple[str, ...]:
        """All that it can be, where those are few; else none."""
        return get_args(self.value_type) if get_origin(self.value_type) is Literal else ()


def everywhere(name: str) -> dict[Api, str]:
    """For `sent_as`, where every API knows a setting by the same name."""
    names: dict[Api, str] = dict.fromkeys(get_args(Api), name)
    return names | {"ollama": f"options.{name}"}


class Reference(NamedTuple):
    """A document that goes with questions."""

    sha256: str
    group: str = ""  # the value of the joining tag; empty where it goes with every question
    keep_last_page: bool = False


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """The settings that go to the model with each request. None leaves one to the model."""

    temperature: Annotated[
        float | None,
        Setting(
            "Temperatures",
            "How much chance there is in a reply; 0 is the least.",
            "T",
            bounds=(0, 2),
            if_empty=_MODELS_OWN,
            folded=True,
            several=True,
            reported_as="temperature {}",
            sent_as=everywhere("temperature"),
        ),
    ] = None
    top_p: Annotated[
        float | None,
        Setting(
            "Top p",
            "The model draws only from the likeliest tokens whose chances add up to this share, "
            "from 0 to 1.",
            "P",
            bounds=(0, 1),
            if_empty=_MODELS_OWN,
            folded=True,
            reported_as="top p {}",
            sent_as=everywhere("top_p"),
        ),
    ] = None
    seed: Annotated[
        int | None,
        Setting(
            "Seed",
            "Makes the model's chance repeatable. Each further repeat adds 1 to it.",
            "N",
            bounds=_SEED,
            if_empty="None",
            folded=True,
            reported_as="seed {}",
            sent_as={
                "chat": "seed",
                "completions": "seed",
                "ollama": "options.seed",
                "local": "seed",
            },
        ),
    ] = None
    reasoning_effort: Annotated[
        Effort | None,
        Setting(
            "Reasoning effort",
            "For models that reason before they reply.",
            if_empty=_MODELS_OWN,
            folded=True,
            reported_as="reasoning {}",
            sent_as={
                "chat": "reasoning_effort",
                "responses": "reasoning.effort",
                "anthropic": "output_config.effort",
                "ollama": "think",
            },
            refused_as=r"effort|\bthink(?:ing)?\b",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the user decides about a request in benchkit's place."""

    api: Annotated[
        OpenAiApi | None,
        Setting(
            "API",
            "Which of OpenAI's APIs to use, there or at a compatible server.",
            if_empty="As the model needs",
            folded=True,
            reported_as="the {} API",
        ),
    ] = None
    option: Annotated[
        Sequence[str],
        Setting(
            "Other options, one on each line",
            "Anything else for the request's body, such as top_k=20. The value is JSON where it "
            "parses as JSON, and else text.",
            "NAME=VALUE",
            if_empty="None",
            folded=True,
            reported_as="{}",
        ),
    ] = ()


@dataclass(frozen=True, kw_only=True)
class Prompting:
    """How a question is put to the model."""

    condition: Annotated[
        Condition,
        Setting(
            "Images",
            "What the model gets of the images. Attaching and describing need a vision model.",
            choices={
                "none": "Text only",
                "image": "Attach the images",
                "caption": "The model describes them first",
                "hint": "A human hint in their place",
            },
            several=True,
            reported_as="images: {}",
        ),
    ] = "none"
    shuffle: Annotated[
        int | None,
        Setting(
            "Shuffle the options, with the seed",
            "Shuffle the options. The same seed gives every model the same order.",
            "SEED",
            bounds=_SEED,
            if_empty="Not shuffled",
            folded=True,
            reported_as="options shuffled, seed {}",
        ),
    ] = None
    variant: Annotated[
        str,
        Setting(
            "Variants",
            "Ask changed questions: none-of-the-others, options-only, typos, shuffled, one of "
            "your own, or plain for no change. See: benchkit variants.",
            "NAME",
            several=True,
            reported_as="variant {}",
        ),
    ] = ""
    variant_seed: Annotated[
        int,
        Setting(
            "Seed of the variants",
            "Another seed makes other typing errors, suggestions and orders of the options.",
            "N",
            bounds=_SEED,
            reported_as="variant seed {}",
        ),
    ] = 0
    batch: Annotated[
        int,
        Setting(
            "Questions in one prompt",
            "With more than one question in a prompt, the model answers in a table.",
            "N",
            bounds=_COUNT,
            folded=True,
            reported_as="questions in a prompt: {}",
        ),
    ] = 1
    system: Annotated[
        str,
        Setting(
            "System message",
            "A standing instruction, sent apart from the prompt.",
            "TEXT",
            if_empty="None",
            folded=True,
            reported_as="with a system message",
        ),
    ] = ""
    documents_as: Annotated[
        Literal["text", "file"], Setting("Send them", "How the reference documents are sent.")
    ] = "text"
    joined_by: Annotated[
        str, Setting("Joined by", "The tag that says which documents go with a question.", "TAG")
    ] = ""
    validator: Annotated[
        str,
        Setting(
            "A FHIR server that validates",
            "A FHIR server that is sent each Bundle, at its $validate operation.",
            "URL",
            if_empty="benchkit's own validator",
            folded=True,
        ),
    ] = ""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which questions are asked, and how often. A run may be started again with more."""

    where: Annotated[
        Sequence[str], Setting("Only those tagged", "Only questions with this tag.", "TAG=VALUE")
    ] = ()
    only_with_images: Annotated[
        bool,
        Setting("Ask only the questions with images", "Only questions with an image or a hint."),
    ] = False
    sample: Annotated[
        int | None, Setting("Sample", "Only a random sample of this size.", "N", bounds=_COUNT)
    ] = None
    sample_seed: Annotated[
        int, Setting("Seed of the draw", "Another seed draws another sample.", "N", bounds=_SEED)
    ] = 0
    limit: Annotated[
        int | None,
        Setting(
            "How many questions",
            "Only the first so many questions. Try a few first; you can ask the rest later.",
            "N",
            bounds=_COUNT,
            if_empty="All",
        ),
    ] = None
    repeats: Annotated[
        int,
        Setting(
            "Times to ask each question",
            "How often each question is asked.",
            "N",
            bounds=_COUNT,
            folded=True,
        ),
    ] = 1


@dataclass(frozen=True)
class RunSpec(Selection, Overrides, Prompting, Sampling):
    """A run as the user describes it. None is the default, or the preset's value."""

    dataset: str
    model: str
    base_url: Annotated[str | None, Setting("Address", "The server's address.", "URL")] = None
    name: Annotated[
        str | None,
        Setting(
            "Name of the run",
            "What tables and figures call the run.",
            "RUN",
            if_empty="The model's name",
            folded=True,
        ),
    ] = None
    prompt: Annotated[
        str | None,
        Setting(
            "Prompts",
            "The instruction that goes with each question. See: benchkit prompts.",
            "NAME",
            several=True,
            reported_as="prompt {}",
        ),
    ] = None
    instruction: str | None = None  # in place of the prompt's own words
    specialty: Annotated[str, Setting("Specialty", "Filled into the prompt.", "NAME")] = "medicine"
    preset: Annotated[
        str,
        Setting(
            "Settings that won a search",
            "The winner of a settings search, for the settings that are not given.",
            "NAME",
        ),
    ] = ""
    output: Annotated[
        Output | None,
        Setting(
            "Form of the reply",
            "Free text, or JSON with a field for the answer.",
            if_empty="Free text",
            choices={
                "text": "Free text",
                "structured": "Structured: the server enforces the form",
                "instructed": "Structured: the prompt asks for the form",
            },
            folded=True,
            reported_as="output {}",
        ),
    ] = None
    max_tokens: Annotated[
        int | str | None,
        Setting(
            "Longest reply, in tokens",
            "The longest reply, with its reasoning: a number of tokens, or input+512 for the "
            "prompt's length plus 512.",
            "N|input+N",
            if_empty="Usual",
            folded=True,
            reported_as="token limit {}",
            sent_as={
                "chat": "max_tokens",
                "responses": "max_output_tokens",
                "completions": "max_tokens",
                "anthropic": "max_tokens",
                "ollama": "options.num_predict",
                "local": "max_new_tokens",
            },
        ),
    ] = None
    documents: Sequence[Reference] = ()
    environment: Annotated[
        Environment | None,
        Setting(
            "Where the model runs, for your methods",
            "Where the model runs, if its address misleads. Another place makes another run.",
            if_empty="As its address suggests",
            choices={
                "laptop": "On this computer",
                "server": "On a server of ours",
                "api": "At a paid service",
            },
            folded=True,
        ),
    ] = None
    concurrency: Annotated[
        int | None,
        Setting(
            "Questions at once",
            "How many calls may be on their way at once.",
            "N",
            bounds=_COUNT,
            if_empty="Usual",
            folded=True,
        ),
    ] = None
    price: Annotated[
        Sequence[float] | None, Setting("Price", "US dollars for a million tokens.", "IN,OUT")
    ] = None
    max_cost: Annotated[
        float | None,
        Setting(
            "Spending cap", "A spending cap. It stays until another is given; inf lifts it.", "USD"
        ),
    ] = None
    batch_api: Annotated[
        bool,
        Setting(
            "Half the price, within a day",
            "Send the questions through the service's Batch API: half the price, within a day. "
            "The computer may be off meanwhile.",
        ),
    ] = False
    # From a design file, which names the very questions.
    among: Sequence[str] = ()  # the ids of those that the selection chooses from
    asked: Sequence[Sequence[Slot]] = ()  # in place of the selection; each group shares a prompt
    chosen_as: str = ""  # how those were chosen, in words
    label: str = ""  # what tells it from the other runs of its grid


@dataclass(frozen=True)
class Settings(Overrides, Prompting, Sampling):
    """A spec's settings as its run stores them: all besides the model that shapes a reply."""

    prompt: str
    instruction: str  # the prompt's own words, so that a later edit cannot change this run
    output: Output = "text"
    max_tokens: int | None = None
    plus_input: bool = False  # the limit is max_tokens plus the length of the prompt
    letters: bool = True  # whether the options are shown with them
    documents: tuple[Reference, ...] = ()
    tool_calls: int = 0  # how often the model may call its task's tool


def _declared(record: type) -> dict[str, Setting]:
    hints = get_type_hints(record, include_extras=True)
    return {
        each.name: replace(parts[1], name=each.name, type=parts[0], default=each.default)
        for each in fields(record)
        if get_origin(hints[each.name]) is Annotated and (parts := get_args(hints[each.name]))
    }


SETTINGS = _declared(RunSpec)
SAMPLING = _declared(Sampling)


def values_of(record: object, *parts: type) -> dict[str, Any]:
    """The fields that a record has from these parts, such as `Sampling`."""
    return {each.name: getattr(record, each.name) for part in parts for each in fields(part)}
