"""A request's body in each of OpenAI's three APIs."""

from typing import Any

from benchkit.core import images
from benchkit.core.records import Model, Request
from benchkit.providers import common, failures, tools
from benchkit.providers.common import TOOL, Body, given
from benchkit.providers.services import SERVICES, hosted_at

# Or OpenRouter may cut a long prompt, drop a setting, or pass the exam to one who trains on it.
_OPENROUTER = {
    "transforms": [],
    "provider": {"require_parameters": True, "data_collection": "deny"},
}
_CACHE_MARK = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def body(model: Model, request: Request, encode: common.Encode) -> Body:
    urls = [f"data:{images.media_type(i.data)};base64,{encode(i)}" for i in request.images]
    files = [
        {
            "filename": f"reference-{n}.pdf",
            "file_data": f"data:application/pdf;base64,{encode(pdf)}",
        }
        for n, pdf in enumerate(request.pdfs, start=1)
    ]
    api = common.openai_api(request)
    if api == "responses":
        payload = _responses_body(model, request, urls, files) | tools.offer(request, api)
    elif api == "chat":
        payload = _chat_body(model, request, urls, files) | tools.offer(request, api)
    else:
        payload = _completions_body(model, request)
    if hosted_at(model.base_url) is SERVICES["openrouter"]:
        payload |= _OPENROUTER
    return common.with_options({"model": model.name} | payload, request)


def _completions_body(model: Model, request: Request) -> Body:
    if request.images:
        raise failures.no_vision(model)
    if request.pdfs or request.tool:
        raise failures.CallFailed(
            f"{model} takes neither files nor tools. Choose another model.", "stop"
        )
    cue = "\n\nAnswer:"  # without which such a model goes on writing options
    return {"prompt": request.as_one_text + cue} | common.parameters(request, "completions")


def _with_text(model: Model, request: Request, attached: list[Body], kind: str) -> list[Body]:
    """The parts of the message. Only OpenAI itself is known to take a mark for its cache."""
    mark = _CACHE_MARK if hosted_at(model.base_url) is SERVICES["openai"] else {}
    return common.message_parts(request, attached, kind, mark)


def _chat_body(model: Model, request: Request, urls: list[str], files: list[Body]) -> Body:
    service = hosted_at(model.base_url)
    if service is SERVICES["gemini"]:  # it has no part for files, but takes a PDF as an image
        urls, files = [*(file["file_data"] for file in files), *urls], []
    attached = [{"type": "file", "file": file} for file in files]
    attached += [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    parts = _with_text(model, request, attached, "text")
    content: Any = parts if len(parts) > 1 else request.text
    # OpenAI's reasoning models refuse max_tokens, and Ollama ignores max_completion_tokens. Other
    # makers' models on Azure know neither the newer name nor `store`, and chat stores only if told.
    official = service in (SERVICES["openai"], SERVICES["azure"])
    newer = official != ("limit_name" in request.quirks)
    payload = given(
        messages=[
            *common.opening_messages(request),
            {"role": "user", "content": content},
            *tools.history(request, "chat"),
        ],
        store=False if official and newer and "store" not in request.quirks else None,
        **common.parameters(request, "chat"),
    )
    if newer and "max_tokens" in payload:
        payload["max_completion_tokens"] = payload.pop("max_tokens")
    if service is SERVICES["openrouter"] and request.reasoning_effort:
        payload["reasoning"] = {"effort": payload.pop("reasoning_effort")}
    if request.schema and "schema" in request.quirks:
        tool = {"name": TOOL, "parameters": request.schema}
        payload["tools"] = [{"type": "function", "function": tool}]
        payload["tool_choice"] = {"type": "function", "function": {"name": TOOL}}
    elif request.schema:
        schema = {"name": TOOL, "strict": True, "schema": request.schema}
        payload["response_format"] = {"type": "json_schema", "json_schema": schema}
    return payload


def _responses_body(model: Model, request: Request, urls: list[str], files: list[Body]) -> Body:
    attached = [{"type": "input_image", "image_url": url, "detail": "auto"} for url in urls]
    attached += [{"type": "input_file", **file} for file in files]
    payload = given(
        input=[
            *common.opening_messages(request),
            {"role": "user", "content": _with_text(model, request, attached, "input_text")},
            *tools.history(request, "responses"),
        ],
        # With storing off, its reasoning can reach the next turn only so.
        include=["reasoning.encrypted_content"] if request.tool else None,
        store=False,  # or OpenAI keeps the exam
        **common.parameters(request, "responses"),
    )
    if request.schema and "schema" in request.quirks:
        tool = {"type": "function", "name": TOOL}
        payload |= {"tools": [tool | {"parameters": request.schema}], "tool_choice": tool}
    elif request.schema:
        schema = {"name": TOOL, "strict": True, "schema": request.schema}
        payload["text"] = {"format": {"type": "json_schema", **schema}}
    return payload
