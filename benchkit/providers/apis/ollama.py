"""Ollama's own API, called with the HTTP library.

Its SDK lacks an argument for each call that is needed: chat() cannot send `truncate`, and show()
drops `remote_host`, by which a cloud model is known.
"""

from typing import Any

import httpx2

from benchkit.core import request_options
from benchkit.core.errors import BenchkitError
from benchkit.core.records import Model, Reply, Request
from benchkit.providers import common, facts, failures, forwarding, tools
from benchkit.providers.answers import replies

# The body's own fields. Ollama takes any other setting, such as top_k, only under `options`.
_FIELDS = ("think", "keep_alive", "logprobs", "top_logprobs", "options")


def body(model: Model, request: Request, encode: common.Encode) -> common.Body:
    pictures = [encode(image) for image in request.images] or None
    message = common.given(role="user", content=request.text, images=pictures)
    parameters = common.parameters(request, "ollama")
    parameters.setdefault("options", {})["num_ctx"] = _context(request)
    if request.reasoning_effort == "none":
        parameters["think"] = False
    payload = common.given(
        model=model.name,
        messages=[*common.opening_messages(request), message, *tools.history(request, "ollama")],
        format=request.schema,
        stream=False,
        # By default, Ollama silently drops the part of a prompt that does not fit.
        truncate=False,
        shift=False,
        **parameters,
    ) | tools.offer(request, "ollama")
    for name, value in request_options.values(request.option).items():
        addition = {name: value} if name in _FIELDS else {"options": {name: value}}
        payload = request_options.merged(payload, addition)
    return payload


def _context(request: Request) -> int:
    """An ample context length, in few sizes, since each change of it loads the model anew."""
    return max(4096, 1 << (common.ample_tokens(request) + (request.max_tokens or 0)).bit_length())


class Connection:
    def __init__(self, model: Model, access: common.Access) -> None:
        self.model, self.access = model, access
        self.http = common.http_client(
            httpx2.AsyncClient,
            model,
            access,
            base_url=model.base_url,
            timeout=httpx2.Timeout(60, connect=15),
            limits=httpx2.Limits(max_connections=None),
        )

    async def prepare(self, needs_vision: bool) -> common.ServerFacts:
        details = await forwarding.model_details(self.http, self.model, self.access)
        try:
            release = (await self.http.get("/api/version")).json()
            return facts.from_ollama(details, {"Ollama": str(release.get("version", ""))})
        except httpx2.RequestError as error:
            raise failures.unreachable(self.model, self.access, error) from None
        except (ValueError, AttributeError):
            raise BenchkitError(
                f"{self.model.base_url} is not an Ollama server. Check the address."
            ) from None

    async def ask(self, request: Request) -> Reply:
        try:
            response = await self.http.post(
                "/api/chat",
                json=await common.encoded(body, self.model, request),
                timeout=httpx2.Timeout(common.reply_timeout(request), connect=15),
            )
        except httpx2.RequestError as error:
            raise failures.unreachable(self.model, self.access, error) from None
        return replies.reply_from(
            self.model,
            self.access.key,
            _parse,
            response.status_code,
            response.text,
            response.headers,
        )

    async def close(self) -> None:
        await self.http.aclose()


def _parse(data: Any) -> replies.Content:
    if host := data.get("remote_host"):  # it was checked at the start, and replaced since
        raise failures.CallFailed(
            f"The model has become a cloud model, and Ollama passed a question on to {host}. "
            "Choose a model that runs on the server itself.",
            "stop",
        )
    return replies.Content(
        "\n".join(call.arguments for call in tools.calls_in(data))
        or data["message"].get("content")
        or "",
        data.get("done_reason") or ("not done" if data.get("done") is False else ""),
        bool(data["message"].get("thinking")),
    )
