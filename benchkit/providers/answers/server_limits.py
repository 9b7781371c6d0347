"""Where a server would go wrong without a word, benchkit refuses in its place."""

from benchkit.core.records import Model, Reply, Request
from benchkit.core.text import tokens
from benchkit.providers import common, failures
from benchkit.providers.answers import adapting, model_names
from benchkit.providers.common import ServerFacts
from benchkit.providers.failures import CallFailed


def check_request(model: Model, facts: ServerFacts, request: Request) -> None:
    level, levels = request.reasoning_effort, facts.effort_levels
    if level and levels and level not in levels:
        raise CallFailed(
            adapting.no_such_level(model, level, f"It has: {', '.join(levels)}."), "stop"
        )
    if facts.cuts_at and common.ample_tokens(request) >= facts.cuts_at:
        raise CallFailed(_cut_by_ollama(model, facts.cuts_at), "too_long")
    if facts.is_lm_studio and facts.context and tokens(request.all_text) >= facts.context:
        raise CallFailed(_cut_by_lm_studio(facts.context), "too_long")


def check_reply(model: Model, facts: ServerFacts, reply: Reply, is_lm_studio: bool) -> None:
    """`is_lm_studio` is the user's word, for a server that does not tell."""
    is_lm_studio |= facts.is_lm_studio
    # Elsewhere another name may be an alias, a deployment or a file, so it only gets a note.
    if is_lm_studio and not model_names.is_same(model.name, reply.reported_model):
        raise failures.discarded(
            reply,
            f"Another model answered: “{reply.reported_model}”, and not “{model.name}”. LM Studio "
            "takes whichever is loaded if it does not know a name. Load the model there, and give "
            "its name as LM Studio lists it.",
            "stop",
        )
    length = (reply.input_tokens or 0) + (reply.output_tokens or 0)
    if facts.cuts_at and length >= facts.cuts_at:
        raise failures.discarded(reply, _cut_by_ollama(model, facts.cuts_at), "too_long")
    if is_lm_studio and facts.context and length >= facts.context:
        raise failures.discarded(reply, _cut_by_lm_studio(facts.context), "too_long")


def _cut_by_ollama(model: Model, context: int) -> str:
    return (
        f"Through this API, Ollama has a context of {context:,} tokens, and would cut a longer "
        f"prompt without a word. Run it as ollama/{model.name}, which sets the context from the "
        "prompt."
    )


def _cut_by_lm_studio(context: int) -> str:
    return (
        f"The prompt and its reply are too long for the context of {context:,} tokens with which "
        "LM Studio has loaded the model. Load it there with a longer context."
    )
