"""Anthropic's Messages API."""

from typing import Any

import anthropic

from benchkit import images
from benchkit.providers import common, is_vendors_own
from benchkit.types import Model, Reply, Request, StopReason

_STOP_REASONS: dict[str | None, StopReason] = {
    "end_turn": "finished",
    "stop_sequence": "finished",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
}


def body(model: Model, request: Request, encode: common.Encode) -> common.Body:
    sources = [
        {"type": "base64", "media_type": images.media_type(image.data), "data": encode(image)}
        for image in request.images
    ]
    pictures = [{"type": "image", "source": source} for source in sources]
    schema = {"type": "json_schema", "schema": request.schema}
    return common.given(
        model=model.name,
        messages=[{"role": "user", "content": [*pictures, {"type": "text", "text": request.text}]}],
        max_tokens=request.max_tokens,
        temperature=request.temperature,
        output_config=request.schema and {"format": schema},
    )


class Connection:
    def __init__(self, model: Model, key: str) -> None:
        self.model, self.key = model, key
        self.sdk = anthropic.AsyncAnthropic(
            api_key=key or "none",  # left empty, the SDK would find a key of its own
            base_url=model.base_url,
            timeout=anthropic.Timeout(common.TIMEOUT, connect=15),
            max_retries=0,
            open_telemetry=False,
            http_client=anthropic.DefaultAsyncHttpxClient(**common.http_options(model)),
        )
        if not is_vendors_own("anthropic", model.base_url):
            self.sdk._custom_headers = {}  # the SDK took them from the environment

    async def prepare(self, needs_vision: bool) -> dict[str, str]:
        return {"anthropic SDK": anthropic.__version__}

    async def ask(self, request: Request) -> Reply:
        arguments = body(self.model, request, common.in_base64)
        # The SDK has no argument for it; whether a model takes it is the server's word.
        extra = common.given(temperature=arguments.pop("temperature", None))
        try:
            raw = await self.sdk.messages.with_raw_response.create(**arguments, extra_body=extra)
            received = (await raw.http_response.aread()).decode("utf-8", "replace")
        except anthropic.APIStatusError as error:
            said = error.response
            raise common.rejected(
                self.model, self.key, said.status_code, said.text, said.headers
            ) from None
        except anthropic.APIConnectionError:
            raise common.unreachable(self.model) from None
        return common.parse_reply(self.model, self.key, received, _fields)

    async def close(self) -> None:
        await self.sdk.close()


def _fields(data: Any) -> tuple[str, StopReason, int | None, int | None]:
    text = "".join(block["text"] for block in data["content"] or [] if block["type"] == "text")
    usage = data.get("usage") or {}
    stop = _STOP_REASONS.get(data.get("stop_reason"), "other")
    return text, stop, usage.get("input_tokens"), usage.get("output_tokens")
