"""What a plan will take, before anything is sent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from benchkit import providers
from benchkit.core.hosts import is_loopback
from benchkit.core.records import Image, Model, Request
from benchkit.core.text import counted, dollars, tokens
from benchkit.providers import prices
from benchkit.providers.common import host
from benchkit.providers.services import hosted_at
from benchkit.runner.plans import caps
from benchkit.runner.plans.planning import Plan, as_asked
from benchkit.store import Database, api_batches, runs, usage
from benchkit.tasks import documents, prompts
from benchkit.tasks.choice import batches

# Guesses, until the model has answered under the same prompt.
REPLY_TOKENS = 400
IMAGE_TOKENS = 1000
_SAMPLE_SIZE = 300  # questions, spread over the run, that stand for the rest


@dataclass(frozen=True)
class CostEstimate:
    run: str
    model: str
    host: str  # empty for this computer
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    cost_at_limit: float | None  # if every reply were as long as it may be
    batch_api: Literal["used", "offered", ""] = ""  # where it is used, the costs are with it
    over_cap: bool = False  # the cap has no room for its batch


def estimate(db: Database, plan: Plan) -> CostEstimate:
    run, settings = plan.run, plan.settings
    requests, calls = _sampled(db, plan)
    alike = [
        other
        for other in runs.all_runs(db)
        if other.model == run.model
        and other.settings
        and (other.settings.prompt, other.settings.batch) == (settings.prompt, settings.batch)
    ]
    usual = usage.usual_reply(db, alike) or REPLY_TOKENS
    answers = calls
    if settings.condition == "caption":  # questions with the same images share a description
        calls += len({(i, r) for id, r in plan.todo if (i := plan.questions[id].images)})
    at_service = api_batches.awaited_by_run(db).get(run.id, 0)
    answers, calls = max(answers - at_service, 0), max(calls - at_service, 0)
    number = max(len(requests), 1)
    sent = (
        sum(
            tokens(r.all_text) + IMAGE_TOKENS * len(r.images) + sum(pdf.tokens for pdf in r.pdfs)
            for r in requests
        )
        / number
    )
    sent += usual * (calls - answers) / max(calls, 1)  # each description is sent back
    written = sum(min(usual, r.max_tokens or usual) for r in requests) / number
    longest = sum(r.max_tokens or 0 for r in requests) / number

    def cost(tokens_out: float, tokens_in: float = sent) -> float | None:
        # Of one call, since some prices rise with the length of a prompt.
        each = prices.cost(run.model, plan.limits.price, round(tokens_in), round(tokens_out))
        return None if each is None else each * calls * (prices.BATCH_FACTOR if is_batched else 1)

    is_batched, service = plan.limits.batch_api, hosted_at(run.model.base_url)
    # As the budget will reserve it, but for any images: a token for each byte of the request.
    texts = (replace(r, images=(), pdfs=()) for r in requests if is_batched)
    size = sum(len(providers.as_sent(run.model, r).encode()) for r in texts) / number
    over_cap = is_batched and (cost(longest, size) or 0) > caps.room(
        db, plan.limits.capped_together, plan.limits.max_cost
    )
    totals = round(sent * calls), round(written * calls)
    return CostEstimate(
        run.name,
        str(run.model),
        destination(run.model, run.environment),
        calls,
        *totals,
        cost(written),
        cost(longest),
        "used" if is_batched else "offered" if service and service.has_batch_api else "",
        over_cap,
    )


def _sampled(db: Database, plan: Plan) -> tuple[list[Request], int]:
    """Requests that stand for all, and the number of answers that will be asked for."""
    dataset, settings = plan.run.dataset, plan.settings
    references = documents.RunDocuments(db, settings)
    groups = (
        batches.split(db, dataset, settings, plan.todo, plan.together)
        if settings.batch > 1
        else None
    )
    number = len(plan.todo if groups is None else groups)
    step = number // _SAMPLE_SIZE + 1
    picked = [[slot] for slot in plan.todo[::step]] if groups is None else groups[::step]
    by_id = as_asked(db, plan, [id for group in picked for id, _ in group])
    if groups is not None:
        return [
            batches.request([by_id[i] for i, _ in group], settings, 1, references)
            for group in picked
        ], number
    requests = []
    for question in (by_id[group[0][0]] for group in picked):
        images = tuple(Image(sha, "", b"") for sha in question.images)
        requests += prompts.all_requests(question, settings, images, references.of(question))
    return requests, number


def destination(model: Model, environment: str = "laptop") -> str:
    """Where the exam goes; empty for this computer."""
    url = model.base_url
    if url and is_loopback(url):  # which may be a tunnel, as only the user knows
        return "" if environment == "laptop" else f"the server behind {host(url)}"
    return host(url)


def _other_price(priced: Sequence[CostEstimate]) -> list[str]:
    """What it would cost without the Batch API, or with it."""
    total = sum(each.cost or 0 for each in priced)
    if used := sum(each.cost or 0 for each in priced if each.batch_api == "used"):
        direct = total - used + used / prices.BATCH_FACTOR
        return [
            "That is with the Batch API, counted at half the usual price. Direct calls would cost "
            f"about {dollars(direct)}."
        ]
    if offered := sum(each.cost or 0 for each in priced if each.batch_api == "offered"):
        batched = total - offered + offered * prices.BATCH_FACTOR
        return [f"At half the price, within a day (--batch-api): about {dollars(batched)}."]
    return []


def summary(estimates: Sequence[CostEstimate]) -> list[str]:
    """Where the exam goes, how much is sent, and what it costs."""
    due = [each for each in estimates if each.calls]
    if not due:
        return ["There is nothing left to ask."]
    hosts = ", ".join(dict.fromkeys(each.host for each in due if each.host))
    lines = [
        f"The exam will be sent to {hosts}." if hosts else "The exam stays on this computer.",
        f"{counted(sum(e.calls for e in due), 'call')}, with about "
        f"{sum(e.input_tokens for e in due):,} tokens in and "
        f"{sum(e.output_tokens for e in due):,} out.",
    ]
    priced = [each for each in due if each.cost is not None]
    if highest := sum(each.cost_at_limit or 0 for each in priced):
        usual, most = dollars(sum(each.cost or 0 for each in priced)), dollars(highest)
        at_limit = f", or {most} if every reply reaches the length limit" if most != usual else ""
        lines.append(f"Cost: about {usual}{at_limit}. Any second tries come on top.")
        lines += _other_price(priced)
    if any(each.over_cap for each in due):
        lines.append(
            "The spending cap is too low for a batch, which must fit at its very most. Start will "
            "send no such batch, and name the sum."
        )
    if unknown := dict.fromkeys(each.model for each in due if each.cost is None):
        lines.append(
            f"The cost of {', '.join(unknown)} is unknown. To have it counted, give the model's "
            "price (--price IN,OUT)."
        )
    elif not highest:
        lines.append("It costs nothing.")
    return lines
