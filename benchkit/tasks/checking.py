"""What the kinds without options share: a reply passes only if it meets all its checks."""

import hashlib
import json
from collections.abc import Mapping, Sequence

from benchkit.core.records import Answer, Check, Question, Rating, Reading, Response, Verdict
from benchkit.tasks.task_kind import Analysis, CheckResult, MethodsWords, Ratings
from benchkit.tasks.tidy import after_thinking

# The criteria of ratings, which study files hold.
CHECKS = "checks"  # for each check true, false, or null where someone must judge
ERRORS = "errors"  # a list of paths and messages, rated by the validator

ANALYSES = tuple(
    each for each in Analysis if each not in (Analysis.SCORE, Analysis.IMAGES, Analysis.OPTIONS)
)
WORDS = MethodsWords(
    by_rules="by fixed checks",
    by_model="by a judge model ({model}) that compared them with a reference answer",
    about_rules="",
    scoring="a response was correct if it met all its checks (pass@1){or_person}; the partial "
    "score was the share of its judged checks that it met.",
    unknown_if_imported="a response was judged",
    outcome="Whether the response met its checks",
    asked_of_reviewers="whether a response gave what was expected",
    cards="on cards that showed what was expected, and hid the model's name and all other labels",
)


def answer(
    response: Response, results: Mapping[str, bool | None], more: Sequence[Rating] = ()
) -> Answer:
    """`results` are by the checks' names. None passes the reply on, unless another has failed."""
    if response.flag == "cut_off":  # it might have gone on to take back what it had said
        results = {name: None if is_met else is_met for name, is_met in results.items()}
    if response.flag == "filtered":  # whatever came before the filter cut in is not the whole reply
        results = dict.fromkeys(results, False)
    met = results.values()
    verdict: Verdict = "failed" if False in met else "unsure" if None in met else "passed"
    if response.flag == "filtered" or not after_thinking(response.text).strip():
        verdict = "none" if response.flag in ("refused", "filtered") else "unusable"
    rating = Rating(CHECKS, json.dumps(results), "rules")
    return Answer(response, Reading(verdict), (rating, *more))


def stored_results(question: Question, ratings: Ratings) -> list[CheckResult]:
    """As `answer` has stored them."""
    return [CheckResult(*each) for each in json.loads(ratings.get(CHECKS, "{}")).items()]


def checks_hash(checks: Sequence[Check]) -> str:
    """A verdict carries it, so that one which was given by other checks is known."""
    return hashlib.sha256(repr(tuple(checks)).encode()).hexdigest()[:12]


def earlier_verdict(checks: Sequence[Check]) -> str:
    """The criterion of a rating that keeps how a reply stood before these checks were changed."""
    return f"verdict under {checks_hash(checks)}"
