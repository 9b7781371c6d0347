"""Anthropic's Messages API."""

import json
from typing import Any

import anthropic

from benchkit.core import images, network
from benchkit.core.records import Model, Reply, Request
from benchkit.providers import common, facts, failures, tools, vendor_headers
from benchkit.providers.answers import replies
from benchkit.providers.common import TOOL, given

_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}


def body(model: Model, request: Request, encode: common.Encode) -> common.Body:
    sources = [
        {"type": "base64", "media_type": images.media_type(image.data), "data": encode(image)}
        for image in request.images
    ]
    # By default, the server shrinks a large image without a word.
    check = None if "image_check" in request.quirks else {"oversized_image": "error"}
    attached = [given(type="image", source=source, transformations=check) for source in sources]
    attached += [
        {
            "type": "document",
            "source": {"type": "base64", "media_type": "application/pdf", "data": encode(pdf)},
        }
        for pdf in request.pdfs
    ]
    as_tool = request.schema and "schema" in request.quirks
    parameters = common.parameters(request, "anthropic")
    if request.reasoning_effort == "none":
        del parameters["output_config"]["effort"]
        parameters["thinking"] = {"type": "disabled"}
    elif request.reasoning_effort and "thinking" not in request.quirks:
        parameters["thinking"] = {"type": "adaptive"}  # an effort alone does not turn it on
    output_config = parameters.pop("output_config", {})
    if request.schema and not as_tool:
        output_config["format"] = {"type": "json_schema", "schema": request.schema}
    content = common.message_parts(request, attached, "text", _CACHE_MARK)
    payload = given(
        model=model.name,
        system=request.system or None,
        messages=[
            *common.earlier_turns(request),
            {"role": "user", "content": content},
            *tools.history(request, "anthropic"),
        ],
        tools=[{"name": TOOL, "input_schema": request.schema}] if as_tool else None,
        tool_choice={"type": "tool", "name": TOOL} if as_tool else None,
        output_config=output_config or None,
        **parameters,
    )
    return common.with_options(payload | tools.offer(request, "anthropic"), request)


class Connection:
    def __init__(self, model: Model, access: common.Access) -> None:
        self.model, self.access = model, access
        key = access.key or "none"  # left empty, the SDK would find a key of its own
        self.sdk = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=model.base_url,
            max_retries=0,
            open_telemetry=False,
            default_headers=vendor_headers(model, key, anthropic.omit),
            http_client=network.client(
                anthropic.DefaultAsyncHttpxClient, model.base_url, access.direct
            ),
        )

    async def prepare(self, needs_vision: bool) -> common.ServerFacts:
        return await facts.fetch(self.model, self.access, {"anthropic SDK": anthropic.__version__})

    async def ask(self, request: Request) -> Reply:
        payload = await common.encoded(body, self.model, request)
        try:
            raw = await self.sdk.messages.with_raw_response.create(
                model=payload.pop("model"),
                messages=payload.pop("messages"),
                max_tokens=payload.pop("max_tokens"),
                # create() has no temperature; whether a model takes one is the server's word.
                extra_body=payload,
                # With a timeout of ours, the SDK does not demand streaming for a long reply.
                timeout=anthropic.Timeout(common.reply_timeout(request), connect=15),
            )
            response = raw.http_response
        except anthropic.APIStatusError as error:
            response = error.response
        except anthropic.APIConnectionError as error:
            raise failures.unreachable(self.model, self.access, error.__cause__ or error) from None
        return self.read("anthropic", response.status_code, response.text, response.headers)

    def read(self, api: str, status: int, text: str, headers: Any = None) -> Reply:
        return replies.reply_from(self.model, self.access.key, _parse, status, text, headers)

    async def close(self) -> None:
        await self.sdk.close()


def _parse(data: Any) -> replies.Content:
    blocks = data["content"] or []
    inputs = [json.dumps(b["input"], ensure_ascii=False) for b in blocks if b["type"] == "tool_use"]
    return replies.Content(
        "\n".join(inputs) or "".join(block["text"] for block in blocks if block["type"] == "text"),
        data.get("stop_reason") or "",
        any("thinking" in block["type"] for block in blocks),
    )
