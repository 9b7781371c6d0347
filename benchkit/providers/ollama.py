"""Ollama's own API."""

import json
from importlib.metadata import version
from typing import Any

import httpx
import ollama

from benchkit.providers import common
from benchkit.types import BenchkitError, Model, Reply, Request, StopReason

_STOP_REASONS: dict[str | None, StopReason] = {"stop": "finished", "length": "cut_off"}


def body(model: Model, request: Request, encode: common.Encode) -> common.Body:
    pictures = [encode(image) for image in request.images] or None
    return common.given(
        model=model.name,
        messages=[common.given(role="user", content=request.text, images=pictures)],
        format=request.schema,
        options=common.given(
            temperature=request.temperature,
            seed=request.seed,
            num_predict=request.max_tokens,
            num_ctx=_context(request),
        ),
        stream=False,
        # By default, Ollama silently drops the part of a prompt that does not fit.
        truncate=False,
        shift=False,
    )


def _context(request: Request) -> int:
    """Ample, and in few sizes, since each change of it loads the model anew."""
    needed = len(request.text.encode()) // 2 + 1500 * len(request.images)
    return max(4096, 1 << (needed + (request.max_tokens or 0)).bit_length())


class Connection:
    def __init__(self, model: Model, key: str) -> None:
        self.model, self.key = model, key
        self.sdk = ollama.AsyncClient(
            model.base_url,
            timeout=httpx.Timeout(common.TIMEOUT, connect=15),
            headers={"authorization": f"Bearer {key}"} if key else None,
            **common.http_options(model),
        )
        if not key:  # the SDK adds OLLAMA_API_KEY, whatever the host
            self.sdk._client.headers.pop("authorization", None)

    async def prepare(self, needs_vision: bool) -> dict[str, str]:
        shown = await self._json("POST", "/api/show", {"model": self.model.name})
        if shown.get("remote_host"):
            raise BenchkitError(
                f"{self.model} is a cloud model: Ollama would pass the exam on to "
                f"{shown['remote_host']}. Choose a model that runs on the server itself, or give "
                "that address as the server's if the exam may go there."
            )
        # A text-only model would answer as if it had seen the image.
        if needs_vision and "vision" not in (shown.get("capabilities") or []):
            raise common.no_vision(self.model)
        details = shown.get("details") or {}
        return {
            "ollama SDK": version("ollama"),
            "Ollama": str((await self._json("GET", "/api/version")).get("version", "")),
            "parameters": str(details.get("parameter_size", "")),
            "quantization": str(details.get("quantization_level", "")),
            "model defaults": " ".join(str(shown.get("parameters", "")).split()),
        }

    async def ask(self, request: Request) -> Reply:
        received = await self._send(
            "POST", "/api/chat", body(self.model, request, common.in_base64)
        )
        return common.parse_reply(self.model, self.key, received, _fields)

    async def close(self) -> None:
        await self.sdk._client.aclose()

    async def _json(self, method: str, path: str, payload: Any = None) -> dict[str, Any]:
        try:
            return dict(json.loads(await self._send(method, path, payload)))
        except (ValueError, TypeError):
            raise BenchkitError(
                f"{self.model.base_url} is not an Ollama server. Check the address."
            ) from None

    async def _send(self, method: str, path: str, payload: Any) -> str:
        # The SDK's chat() cannot send `truncate`, and its show() drops `remote_host`.
        sdk: Any = self.sdk
        try:
            return str((await sdk._request_raw(method, path, json=payload)).text)
        except ollama.ResponseError as error:
            raise common.rejected(
                self.model, self.key, error.status_code, str(error.error)
            ) from None
        except (ConnectionError, httpx.RequestError):
            raise common.unreachable(self.model) from None


def _fields(data: Any) -> tuple[str, StopReason, int | None, int | None]:
    stop = _STOP_REASONS.get(data.get("done_reason"), "other")
    text = data["message"].get("content") or ""
    return text, stop, data.get("prompt_eval_count"), data.get("eval_count")
