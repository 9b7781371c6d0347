"""What the researcher chooses for a protocol. A design file holds these same fields."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from benchkit import providers
from benchkit.core.run_specs import titles
from benchkit.core.settings import Reference
from benchkit.runner import RunSpec

Name = Literal[
    "settings-search",
    "text-benchmark",
    "image-study",
    "stability",
    "references",
    "first-letter",
    "robustness",
]
# These may change on resuming.
LIMITS = {"concurrency", "price", "max_cost", "batch_api", "wait_for_review"}


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class DocumentEntry(StrictModel):
    file: str = ""  # its name; or its path from the design file, where the study lacks it
    sha256: str = ""
    group: str = ""
    keep_last_page: bool = False

    @property
    def reference(self) -> Reference:
        return Reference(self.sha256, self.group, self.keep_last_page)


class ProtocolDesign(StrictModel):
    """The choices for one protocol. None stands for the paper's choice."""

    protocol: Name
    dataset: str
    models: list[str] = Field(min_length=1)
    name: str = ""
    specialty: str = "medicine"
    among: list[str] = []  # the questions to choose from; a design file has their hashes
    where: list[str] = []
    sample: int | None = Field(None, ge=1)
    seed: int = Field(0, ge=0, lt=2**31)
    repeats: int | None = Field(None, ge=1)
    max_tokens: int | str | None = None
    temperatures: list[float] | None = Field(None, min_length=1)
    # settings-search
    token_limits: list[int | str] = Field([512, 1024, "input+512"], min_length=1)
    writer: str = ""  # the model that merges prompts; by default, the one that is searched on
    wait_for_review: bool = False
    # text-benchmark and image-study
    preset: str = ""
    consistency: bool = False
    # stability
    second_environment: str = ""  # the first model, reached in another way
    # references
    documents: list[DocumentEntry] = []
    joined_by: str = ""
    forms: list[Literal["text", "file"]] = Field(["text"], min_length=1)
    batch: int = Field(20, ge=1)
    smallest_year: int = Field(10, ge=1)  # questions; a year with fewer is merged with the next
    # robustness
    variants: list[str] = []
    # On what terms
    concurrency: int | None = None
    price: tuple[float, float] | None = None
    max_cost: float | None = None
    batch_api: bool = False  # for those of its models that have one

    def spec(self, model: str, **settings: Any) -> RunSpec:
        shared = {"specialty": self.specialty, "where": tuple(self.where), "sample": self.sample}
        shared |= {"sample_seed": self.seed, "max_tokens": self.max_tokens}
        shared |= {"among": tuple(self.among)}
        limits = {"concurrency": self.concurrency, "price": self.price, "max_cost": self.max_cost}
        limits["batch_api"] = self.batch_api and providers.may_have_batch_api(model)
        return RunSpec(self.dataset, model, **{**shared, **limits, **settings})

    def titles(self) -> dict[str, str]:
        """A name for each model that tells it from the others."""
        return titles(self.models)
