"""What a kind of task is made of. Each kind has a folder, and is listed in `kinds.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from benchkit.core.records import Answer, Purpose, Question, Request, Response, ToolCall
from benchkit.core.settings import Settings
from benchkit.fhir.validators import Validator
from benchkit.importing.exams.cases import CaseForm

Ratings = Mapping[str, str]  # the latest values of a response, by criterion


class Prompt(NamedTuple):
    title: str
    text: str
    changes: Mapping[str, Any] = {}  # to the settings, where the prompt is more than its words


class Analysis(StrEnum):
    """The parts of the results, with the titles of their tabs."""

    CHECKS = "Checks"
    SCORE = "Score"
    ACCURACY = "Accuracy"
    COMPARE = "Compare"
    PEOPLE = "People"
    SUBGROUPS = "Subgroups"
    IMAGES = "Images"
    VARIANTS = "Variants"
    MODELS = "Models"
    CONSISTENCY = "Consistency"
    OPTIONS = "Options"
    JUDGE = "The judge"
    REPLIES = "Replies"
    EXAM = "The exam"


class RunContext(Protocol):
    """What a reading may draw on besides the reply and its question."""

    @property
    def settings(self) -> Settings | None: ...
    @property
    def validator(self) -> Validator: ...


class SecondReader(NamedTuple):
    """How a second model settles a reply that the rules passed on."""

    purpose: Purpose
    request: Callable[[Response, Question, int], Request]  # given its token limit
    reading: Callable[[Response, Question, str, str], Answer]  # given its reply and its name
    can_settle: Callable[[Response, Question], bool] = lambda response, question: True


class Tool(NamedTuple):
    """A tool that the model may call, where its prompt says so."""

    declaration: Mapping[str, Any]  # its name, description and parameters
    answer: Callable[[ToolCall, RunContext], str]
    submitted: Callable[[str], str]  # a call's arguments as the reply, if the model never stops
    when_spent: str  # what the model is told once it has used all its calls


class CheckResult(NamedTuple):
    name: str
    met: bool | None  # None is not judged
    detail: str = ""  # which one, where several share their name


class MethodsWords(NamedTuple):
    """What the manuscript says of this kind. Most are parts of sentences."""

    by_rules: str
    by_model: str  # with {model}
    about_rules: str  # a sentence, which may hold {validators}
    scoring: str  # may hold {or_person}
    unknown_if_imported: str  # follows "and how"
    outcome: str  # for the checklist
    asked_of_reviewers: str
    cards: str


def share_of_checks_met(checks: Sequence[CheckResult], ratings: Ratings) -> float:
    judged = [check.met for check in checks if check.met is not None]
    return sum(judged) / len(judged) if judged else 0.0


@dataclass(frozen=True, kw_only=True)
class TaskKind:
    # What a question needs. None is options and a key, which importing/exams reads.
    case_form: CaseForm | None
    example: Question  # stands for any, where the supplement prints a prompt
    # How it is asked
    prompts: Mapping[str, Prompt]  # the first is the default; none, where questions have no text
    plain_prompt: str  # against which the others' improvement is measured
    own_settings: frozenset[str] = frozenset()  # those that not every kind takes
    tool: Tool | None = None
    # How a reply is read and scored
    read: Callable[[Response, Question, RunContext], Answer]
    validates: bool = False  # which needs the extra “fhir”, and may be slow or fail
    second_reader: SecondReader | None = None
    checks: Callable[[Question, Ratings], list[CheckResult]] | None = None
    has_criteria: bool = False  # whose marks give its score, which stands in place of accuracy
    # From 0 to 1, for an incorrect reply of a kind with checks. A correct one has 1, all others 0.
    partial_score: Callable[[Sequence[CheckResult], Ratings], float] = share_of_checks_met
    # How it is reviewed and reported
    expected: Callable[[Question], list[str]] = lambda question: []  # the lines on its card
    analyses: tuple[Analysis, ...]
    words: MethodsWords

    @property
    def has_options(self) -> bool:
        return self.case_form is None and self.can_be_asked and not self.has_criteria

    @property
    def can_be_asked(self) -> bool:
        return bool(self.prompts)
