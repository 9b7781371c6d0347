"""Read the replies of a run, whatever its kind of task."""

import logging
from functools import cached_property

from benchkit.core.errors import BenchkitError
from benchkit.core.records import Answer, Model, Question, Reading, Response, Run
from benchkit.fhir import validators
from benchkit.providers import privacy
from benchkit.store import Database
from benchkit.tasks import kinds


class ReplyReader:
    def __init__(self, db: Database, run: Run) -> None:
        self.db, self.settings, self.kind = db, run.settings, kinds.of_dataset(db, run.dataset)
        self.is_quick = not self.kind.validates  # and cannot fail

    @cached_property
    def validator(self) -> validators.Validator:
        server = self.settings.validator if self.settings else ""
        privacy.check(self.db, Model("", "", server))
        return validators.choose(server, direct=privacy.of(self.db).local_only)

    def read(self, response: Response, question: Question) -> Answer:
        try:
            return kinds.KINDS[question.kind].read(response, question, self)
        except BenchkitError:
            raise
        except Exception:  # a reply that is too odd for the rules is one for a person
            logging.getLogger(__name__).debug("A reply could not be read", exc_info=True)
            return Answer(response, Reading("unsure"))
