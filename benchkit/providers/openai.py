"""OpenAI, and any server that speaks its chat completions."""

from typing import Any

import openai

from benchkit import images
from benchkit.providers import OFFICIAL_URLS, common, is_vendors_own
from benchkit.types import Model, Reply, Request, StopReason

_STOP_REASONS: dict[str | None, StopReason] = {
    "stop": "finished",
    "length": "cut_off",
    "content_filter": "filtered",
}


def body(model: Model, request: Request, encode: common.Encode) -> common.Body:
    content: Any = request.text
    if request.images:
        urls = [f"data:{images.media_type(i.data)};base64,{encode(i)}" for i in request.images]
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        content = [*pictures, {"type": "text", "text": request.text}]
    schema = {"name": "exam_answer", "strict": True, "schema": request.schema}
    # OpenAI's reasoning models refuse max_tokens, and Ollama ignores max_completion_tokens.
    official = model.base_url == OFFICIAL_URLS["openai"]
    return common.given(
        model=model.name,
        messages=[{"role": "user", "content": content}],
        temperature=request.temperature,
        seed=request.seed,
        max_completion_tokens=request.max_tokens if official else None,
        max_tokens=None if official else request.max_tokens,
        store=False if official else None,
        response_format=request.schema and {"type": "json_schema", "json_schema": schema},
    )


class Connection:
    def __init__(self, model: Model, key: str) -> None:
        self.model, self.key = model, key
        self.sdk = openai.AsyncOpenAI(
            api_key=key or "none",  # left empty, the SDK would find a key of its own
            base_url=model.base_url,
            timeout=openai.Timeout(common.TIMEOUT, connect=15),
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(**common.http_options(model)),
        )
        if not is_vendors_own("openai", model.base_url):  # the SDK took these from the environment
            self.sdk.organization = self.sdk.project = None
            self.sdk._custom_headers = {}

    async def prepare(self, needs_vision: bool) -> dict[str, str]:
        return {"openai SDK": openai.__version__}

    async def ask(self, request: Request) -> Reply:
        try:
            raw = await self.sdk.chat.completions.with_raw_response.create(
                **body(self.model, request, common.in_base64)
            )
        except openai.APIStatusError as error:
            said = error.response
            raise common.rejected(
                self.model, self.key, said.status_code, said.text, said.headers
            ) from None
        except openai.APIConnectionError:
            raise common.unreachable(self.model) from None
        return common.parse_reply(self.model, self.key, raw.http_response.text, _fields)

    async def close(self) -> None:
        await self.sdk.close()


def _fields(data: Any) -> tuple[str, StopReason, int | None, int | None]:
    choice, usage = data["choices"][0], data.get("usage") or {}
    content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    stop = "refused" if refusal else _STOP_REASONS.get(choice.get("finish_reason"), "other")
    text = content or refusal or ""
    return text, stop, usage.get("prompt_tokens"), usage.get("completion_tokens")
