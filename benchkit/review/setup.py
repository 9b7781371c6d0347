"""How the study's review is arranged: reviewers for each reply, rubrics, and audits."""

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Rubric
from benchkit.review import rubrics as study_rubrics
from benchkit.store import Database, study_settings
from benchkit.store.review import audits, reviewers


def reviewers_needed(db: Database) -> int:
    return reviewers.needed(db)


def set_reviewers_needed(db: Database, number: int) -> None:
    """Set how many labels a reply needs once the machines pass it on. With fewer, it waits."""
    if not 1 <= number <= 9:
        raise BenchkitError(f"A reply cannot have {number} reviewers. Give 1 to 9.")
    study_settings.put(db, "review", "reviewers", number)


def add_rubric(db: Database, name: str, question: str, lowest: int = 1, highest: int = 5) -> None:
    """Add a scale. `rubrics.py` has all else that is done with rubrics."""
    study_rubrics.add(db, Rubric(name, question, lowest, highest))


def rubrics(db: Database) -> dict[str, Rubric]:
    return study_rubrics.of(db)


def draw_audit(db: Database, size: int, seed: int = 0) -> int:
    if size < 1 or not 0 <= seed < 2**31:
        raise BenchkitError("An audit needs a size of 1 or more, and a seed of 0 or more.")
    if not (drawn := audits.draw(db, size, seed)):
        raise BenchkitError("No reply that a machine has read is left to audit. Run a model first.")
    return drawn
