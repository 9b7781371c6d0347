"""The records of a study, in the order in which they come to be."""

import hashlib
import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, get_args

from benchkit.core import key_text
from benchkit.core.settings import Overrides, Sampling, Settings

# The first four are the tested model's answering; "pasted" keeps a reply to many questions whole.
# "discarded" is a reply that was paid for but is not scored, as one that the service broke off.
Purpose = Literal[
    "answer",
    "second_try",
    "caption",
    "tool_turn",
    "pasted",
    "extractor",
    "judge",
    "protocol",
    "discarded",
]
Trouble = Literal["cut_off", "only_reasoning", "empty", "refused", "filtered"]
StopReason = Literal["finished", "other", Trouble]
Flag = Literal["", Trouble, "caption_failed", "caption_cut_off", "no_row", "two_rows", "tool_limit"]
# "wrong" and "several" are a person's word, with the key in view, on a reply whose option they did
# not name. Their `picked` is that key, and they lapse when it changes.
# An "open" reply is scored by its marks.
Verdict = Literal[
    "picked",
    "none",
    "outside",
    "unusable",
    "unsure",
    "wrong",
    "several",
    "passed",
    "failed",
    "open",
]
# How a label was made. "blind" and "audit" hide the model, the key and all other labels;
# "adjudication" shows the other labels; "unblinded" is a correction, with everything in view.
Mode = Literal["blind", "unblinded", "audit", "adjudication"]
ReadBy = Literal["structured", "rules", "model", "person"]
Outcome = Literal["correct", "incorrect", "2op", "eop", "nop", "error", "pending"]

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

# Raise it when a release reads any reply otherwise. Each reading by the rules is stored with it.
RULES_VERSION = 3


def new_id() -> str:
    return uuid.uuid4().hex


def now() -> datetime:
    """UTC, without a zone, as the study file keeps it."""
    return datetime.now(UTC).replace(tzinfo=None)


@dataclass(frozen=True)
class Image:
    sha256: str
    name: str
    data: bytes = field(repr=False)
    shrunk_to: tuple[int, int] | None = None  # where a server would not take it whole


@dataclass(frozen=True)
class Pdf:
    sha256: str
    name: str
    data: bytes = field(repr=False)
    tokens: int = 0  # about what a model counts for it


class Check(NamedTuple):
    """What a reply must meet, where a question has no options."""

    kind: str  # one that its kind of task knows, such as equals
    values: tuple[str, ...]


class Message(NamedTuple):
    role: str  # user, assistant or system
    content: str


def transcript(turns: Sequence[Message]) -> str:
    return "\n\n".join(f"{turn.role.capitalize()}: {turn.content}" for turn in turns)


class ImageSource(NamedTuple):
    """How a picture came to its question, by which the next import can tell what became of it."""

    # Named in a cell; lying in the exam's file; or a file that is named after the question's id.
    origin: Literal["cell", "embedded", "file name"]
    name: str


@dataclass(frozen=True)
class Change:
    """What a variant did to a question, besides its new wording."""

    variant: str = ""
    id: str = ""  # a hash of both wordings, to which replies and checks belong
    removed: str = ""  # the text of the right option, where that was taken out
    suggested: str = ""  # the letter of a wrong option that the stem now suggests
    has_own_key: bool = False  # which then scores it, in place of the exam's
    for_key: tuple[str, ...] = ()  # where it holds only while the exam has this full key


@dataclass(frozen=True)
class Question:
    id: str  # permanent once it is saved: replies and all else belong to it
    stem: str
    options: Mapping[str, str]
    key: tuple[str, ...]
    context: str = ""
    images: tuple[str, ...] = ()  # SHA-256 of each, in order
    hint: str = ""
    caption: str = ""
    explanation: str = ""
    tags: Mapping[str, str | list[str]] = field(default_factory=dict)
    human_correct: float | None = None  # share of examinees who were right, 0 to 1
    version: int = 0  # 0 until it is saved
    kind: str = "choice"  # of task, as tasks/kinds.py names it
    checks: tuple[Check, ...] = ()
    either: bool = False  # any one of the key's options is right, as in "A or D"
    points: float | None = None
    display_id: str = field(default="", compare=False)  # as in its latest file; people use this one
    image_sources: tuple[ImageSource, ...] = field(default=(), compare=False)
    # The fields that a details file gave, which outlast an import without that file.
    from_details: tuple[str, ...] = field(default=(), compare=False)
    # The turns before the stem. The context then holds them as text, for people to read.
    conversation: tuple[Message, ...] = ()
    change: Change | None = None  # where it is a variant of the exam's question

    @property
    def change_id(self) -> str:
        return self.change.id if self.change else ""

    @property
    def full_key(self) -> tuple[str, ...]:
        """The key in the form that is stored and compared; see key_text.py."""
        return (*self.key, key_text.EITHER) if self.either else self.key

    def with_key(self, full_key: Sequence[str]) -> "Question":
        return replace(self, key=key_text.letters(full_key), either=key_text.EITHER in full_key)

    @property
    def needs_several(self) -> bool:
        return len(self.key) > 1 and not self.either

    @property
    def wording(self) -> str:
        """A hash of what an examinee sees. Study files hold it, so the recipe must not change."""
        seen = [self.stem, self.context, sorted(self.options.items()), self.images]
        return hashlib.sha256(json.dumps(seen).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class OwnVariant:
    """A variant that the user has made for one dataset. Study files hold these names."""

    name: str
    kind: Literal["words", "sentence", "version"]
    words: tuple[tuple[str, str], ...] = ()  # each word, and what takes its place
    sentence: str = ""
    version: Mapping[str, "OtherWording"] = field(default_factory=dict)  # by permanent id
    file: str = ""
    # How a version's file was read, which a design file repeats.
    columns: Mapping[str, str] = field(default_factory=dict)
    by_order: bool = False


class OtherWording(NamedTuple):
    """One question of the user's version, and the exam's as it was when the two were matched."""

    stem: str
    context: str
    options: Mapping[str, str]
    key: Sequence[str]  # a full key
    hint: str
    exam_wording: str
    exam_key: Sequence[str]


@dataclass(frozen=True)
class ScoringKey:
    """What the replies to one version of a question are scored by, in that version's letters."""

    key: tuple[str, ...]  # a full key, as is the next
    original: tuple[str, ...]  # the key before it was corrected
    checks: tuple[Check, ...] = ()


class SetAside(NamedTuple):
    """An item of an exam's file that asks for a number, and so is not among its questions."""

    id: str  # empty where the file gives none
    stem: str
    points: float | None = None


FieldValue = str | list[str]  # a text; or a key's letters, or a tag's several values


@dataclass(frozen=True)
class Edit:
    """Marks a field of a question as set by a person in benchkit. The question holds the value."""

    replaced: tuple[FieldValue, ...] = ()  # a file that still holds one of these is out of date
    reason: str = ""
    in_file: bool = False  # the latest file has the value too


@dataclass
class History:
    """All that a study holds of one question, which may have left the exam."""

    versions: list[Question]  # the oldest first
    is_removed: bool = False
    scoring_keys: dict[int, ScoringKey] = field(default_factory=dict)  # by version
    edits: dict[str, Edit] = field(default_factory=dict)  # by field: key, hint, "tag: topic"
    replies: dict[int, int] = field(default_factory=dict)  # how many, by version
    is_excluded: bool = False
    is_credited: bool = False
    is_in_use: bool = False  # a run means to ask it, or somebody has drafted its hint

    @property
    def latest(self) -> Question:
        return self.versions[-1]

    def scoring_key(self, version: Question) -> ScoringKey:
        own = ScoringKey(version.full_key, version.full_key, version.checks)
        return self.scoring_keys.get(version.version, own)


@dataclass(frozen=True)
class Model:
    provider: str  # empty where benchkit did not call the model itself
    name: str
    base_url: str = ""

    @property
    def short_name(self) -> str:
        return self.name.replace("\\", "/").rpartition("/")[2].removesuffix(":latest")

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}" if self.provider else self.name


@dataclass(frozen=True)
class Run:
    name: str
    dataset: str
    model: Model
    settings: Settings | None  # None where the replies were made elsewhere
    environment: str  # api, server, laptop, web or imported
    id: str = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    imported_as: str = ""  # the variant that its replies answered, where they came in a file

    @property
    def origin(self) -> Literal["called", "pasted", "imported"]:
        """Of a pasted run the study knows the prompts, and of an imported one only the replies."""
        if self.settings is None:
            return "imported"
        return "called" if self.model.provider else "pasted"

    @property
    def variant(self) -> str:
        return self.settings.variant if self.settings else self.imported_as


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON


class Turn(NamedTuple):
    """A model's call of tools, and what each answered."""

    received: str
    results: tuple[tuple[ToolCall, str], ...]


@dataclass(frozen=True)
class Request(Overrides, Sampling):
    text: str
    images: tuple[Image, ...] = ()
    schema: Mapping[str, Any] | None = None
    max_tokens: int | None = None
    system: str = ""
    quirks: frozenset[str] = frozenset()  # what this model needs done otherwise
    pdfs: tuple[Pdf, ...] = ()
    tool: Mapping[str, Any] | None = None  # its name, description and parameters
    turns: tuple[Turn, ...] = ()
    last_turn: bool = False  # the tool may not be called again
    shared_length: int = 0  # of the start of the text, which other requests have too
    earlier: tuple[Message, ...] = ()  # the turns of a conversation before the text

    @property
    def as_one_text(self) -> str:
        """For a model, or a chat window, that takes no earlier turns."""
        return (
            transcript([*self.earlier, Message("user", self.text)]) if self.earlier else self.text
        )

    @property
    def all_text(self) -> str:
        return "".join([self.system, *(turn.content for turn in self.earlier), self.text])


@dataclass(frozen=True)
class Reply:
    text: str
    stop_reason: StopReason
    reported_model: str
    input_tokens: int | None
    output_tokens: int | None  # with the reasoning
    received: str  # the server's whole answer, as JSON
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None  # those of the input that are billed at a lower price
    cache_write_tokens: int | None = None  # those of the input that are billed at a higher one
    cache_write_1h_tokens: int | None = None  # those of these that are kept for an hour
    stated_cost: float | None = None  # US dollars, where the service says
    service_tier: str = ""  # such as flex or priority, which have prices of their own
    served_by: str = ""  # the provider to which a gateway passed the call
    unknown_stop: str = ""  # the service's reason for the end, where benchkit does not know it


@dataclass(frozen=True)
class Call:
    run_id: str
    purpose: Purpose
    question: str
    version: int
    repeat: int
    sent: str  # the request as JSON, with each image's SHA-256 in place of its bytes
    reply: Reply
    seconds: float
    cost: float | None = None  # US dollars; None is unknown, not free
    quirks: Mapping[str, str] = field(default_factory=dict)  # each with the server's words on it
    fingerprint: str = ""  # of the request, by which a reply that was paid for is found again
    id: str = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    is_batched: bool = False  # it went through a Batch API, so its seconds are not known


@dataclass(frozen=True)
class Attempt:
    """A request as it goes out, with all that is needed to file its reply, even days later."""

    run_id: str
    purpose: Purpose
    question: str
    version: int
    repeat: int
    fingerprint: str
    sent: str
    quirks: Mapping[str, str]  # those that it was sent with
    accepted: Sequence[str]  # the quirks that the model has not, if it answers
    max_tokens: int | None
    required_fields: Sequence[str]  # of a structured reply
    keeps_unknown_stop: bool  # it is itself the repetition of a reply with such a stop reason
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class ApiBatch:
    """Requests that go to a service's Batch API together. It is saved before it is sent."""

    run_id: str
    api: str
    size: int
    key_mark: str = ""  # a few digits of a hash of the API key, which tell it from another
    file_id: str = ""  # of the upload, where the service takes one
    remote_id: str = ""  # empty until the service has confirmed it
    id: str = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)


@dataclass(frozen=True)
class Response:
    run_id: str
    question: str
    version: int
    repeat: int
    text: str
    option_order: tuple[str, ...]  # the exam's letters, as they were shown
    calls: tuple[str, ...] = ()
    flag: Flag = ""
    revision: int = 1
    change_id: str = ""  # where the model was asked a variant of the question
    id: str = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)


@dataclass(frozen=True)
class Reading:
    """What a response chose. It never depends on the key."""

    verdict: Verdict
    picked: tuple[str, ...] = ()
    read_by: ReadBy = "rules"
    words: str = ""  # the words that the reader relied on
    reader: str = ""  # the extractor's name; or "imported", for a label that came in a file
    # Set only where it was loaded, so that a reading which is put back keeps its version.
    rules_version: int | None = field(default=None, compare=False)

    @property
    def sure(self) -> bool:
        return self.verdict != "unsure"


@dataclass(frozen=True)
class Rating:
    """With the criterion `verdict`, an imported label that names no option."""

    criterion: str
    value: str
    rated_by: str


@dataclass(frozen=True)
class Label:
    """One decision of a reviewer. Its id is made with it, so that it can arrive twice."""

    response_id: str
    reviewer: str  # the name that it was signed with
    verdict: Verdict | None  # None only rates, notes or undoes; "unsure" was format 2's undo
    picked: tuple[str, ...] = ()
    mode: Mode = "blind"
    ratings: Mapping[str, int | None] = field(default_factory=dict)  # by rubric; None takes back
    typed: str = ""
    note: str = ""
    doubtful: bool = False  # the question or its key
    seconds: float | None = None
    undoes: str = ""  # the id of a label that this one takes back
    highlighted: bool | None = None  # whether the card marked a sentence; None is not known
    checks_hash: str = ""  # of what the card gave as expected, where it had no options
    id: str = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)


@dataclass(frozen=True)
class Reviewer:
    name: str
    other_names: tuple[str, ...] = ()  # labels that are signed with one of these are theirs too
    merged_into: str | None = None  # the id of another record of the same person
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class Category:
    name: str
    description: str = ""


@dataclass(frozen=True)
class Rubric:
    """A scale; or categories, of which a rating holds the number, from 1."""

    name: str
    question: str
    lowest: int = 1
    highest: int = 5
    categories: tuple[Category, ...] = ()
    ordered: bool = True  # as a scale always is
    shows_key: bool = False  # its cards do, and say how the reply is scored
    wrong_only: bool = False  # it is for replies with one of the WRONG_OUTCOMES
    sample: int | None = None  # at most so many of those from each run


# A reply that declines or is unusable is not correct either, but has no answer to find fault with.
WRONG_OUTCOMES = ("incorrect", "2op", "eop")
NO_MAJORITY = "No majority"  # stands for the category of a reply whose raters are split


@dataclass(frozen=True)
class Answer:
    """A response with what was first said of it. The three are saved together or not at all."""

    response: Response
    reading: Reading
    ratings: tuple[Rating, ...] = ()


# The id of a question whose file gives none: a hash of its wording, numbered if that repeats.
GENERATED_ID = r"[0-9a-f]{12}(?:-\d+)?"

# The tag that holds a question's image addresses until they are fetched.
UNFETCHED = "images not fetched"
