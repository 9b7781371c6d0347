"""A request becomes a reply. Each provider's module, and its SDK, is imported when it is used."""

import importlib
import json
import os
from typing import Protocol, cast
from urllib.parse import urlsplit

from benchkit import places
from benchkit.providers.common import Body, CallFailed, Client, Encode, is_loopback
from benchkit.types import BenchkitError, Model, Request

__all__ = ["CallFailed", "Client"]

OFFICIAL_URLS = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "ollama": "http://127.0.0.1:11434",
    "local": "",
}
_URL_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "ollama": "OLLAMA_HOST",
}


class _Provider(Protocol):
    def body(self, model: Model, request: Request, encode: Encode) -> Body: ...
    def Connection(self, model: Model, key: str) -> Client: ...


def parse_model(text: str, base_url: str | None = None) -> Model:
    """PROVIDER/MODEL, with the address settled here so that the run records where it went."""
    provider, _, name = (part.strip() for part in text.partition("/"))
    if provider not in OFFICIAL_URLS or not name:
        raise BenchkitError(
            f"“{text}” does not name a model. Write PROVIDER/MODEL, such as ollama/llama3.2, "
            f"where PROVIDER is one of: {', '.join(OFFICIAL_URLS)}."
        )
    if provider != "local":
        return Model(provider, name, server_url(provider, base_url))
    if base_url:
        raise BenchkitError("A local/ model runs inside benchkit. Leave out the server's address.")
    if os.path.isdir(folder := places.typed_path(name)):  # noqa: PTH112 - Path's own raises
        return Model(provider, str(folder.resolve()))
    return Model(provider, f"HuggingFaceTB/{name}" if name.startswith("Smol") else name)


def server_url(provider: str, given: str | None = None) -> str:
    url = (given or os.environ.get(_URL_VARIABLES[provider]) or OFFICIAL_URLS[provider]).strip()
    if provider == "ollama" and "://" not in url:  # OLLAMA_HOST is usually written this way
        url = f"http://{url}" if ":" in url else f"http://{url}:11434"
    try:
        parts = urlsplit(url.replace("://0.0.0.0", "://127.0.0.1"))
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    # Neither message repeats the address, which may hold a password.
    if not usable:
        raise BenchkitError("The server's address must look like http://localhost:1234/v1.")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise BenchkitError(
            "The server's address is saved in the study, so it cannot hold a password or a part "
            "after “?”. Take that out, and give the key as an API key."
        )
    return parts.geturl().rstrip("/")


def is_vendors_own(provider: str, url: str) -> bool:
    """Whether the vendor's variables in the environment are meant for this server."""
    return url in (OFFICIAL_URLS[provider], server_url(provider))


def environment(model: Model) -> str:
    if model.provider == "local" or is_loopback(model.base_url):
        return "laptop"
    return "api" if model.base_url in OFFICIAL_URLS.values() else "server"


def default_max_tokens(model: Model) -> int:
    """Some limit is always sent: a small model that starts to repeat itself never stops."""
    if model.provider == "local":
        return 512
    return 4096 if environment(model) == "api" else 2048


def default_concurrency(model: Model) -> int:
    return 1 if environment(model) == "laptop" else 4


def as_sent(model: Model, request: Request) -> str:
    """The request's body as JSON, with each image's hash in place of its bytes."""
    body = _module(model).body(model, request, lambda image: f"<image {image.sha256}>")
    return json.dumps(body, ensure_ascii=False)


def connect(model: Model, key: str) -> Client:
    return _module(model).Connection(model, key)


def _module(model: Model) -> _Provider:
    return cast(_Provider, importlib.import_module(f"benchkit.providers.{model.provider}"))
