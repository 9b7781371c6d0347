"""Ask a server which models it has, and find the servers that run on this computer."""

from dataclasses import dataclass

import httpx

from benchkit.providers import OFFICIAL_URLS, common, server_url
from benchkit.types import BenchkitError, Model

LM_STUDIO_URL = "http://127.0.0.1:1234/v1"


@dataclass(frozen=True)
class Server:
    name: str
    provider: str
    url: str
    models: list[str]


def list_models(provider: str, url: str, key: str = "", timeout: float = 10) -> list[str]:
    server = Model(provider, "", url)
    path, listing, name = {
        "ollama": ("/api/tags", "models", "name"),
        "openai": ("/models", "data", "id"),
        "anthropic": ("/v1/models?limit=1000", "data", "id"),
    }[provider]
    headers = {"authorization": f"Bearer {key}"} if key else {}
    if provider == "anthropic":
        headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
    try:
        said = httpx.get(
            url + path, headers=headers, timeout=timeout, **common.http_options(server)
        )
        if not said.is_success:
            raise common.rejected(server, key, said.status_code, said.text)
        return sorted(str(model[name]) for model in said.json()[listing] or [])
    except httpx.RequestError:
        raise common.unreachable(server) from None
    except (ValueError, LookupError, TypeError):
        raise BenchkitError(f"{url} did not send a list of models. Check the address.") from None


def running_servers() -> list[Server]:
    """Looks at this computer only."""
    try:
        ollama_url = server_url("ollama")
    except BenchkitError:
        ollama_url = OFFICIAL_URLS["ollama"]
    found = []
    for name, provider, url in (
        ("Ollama", "ollama", ollama_url),
        ("LM Studio", "openai", LM_STUDIO_URL),
    ):
        if common.is_loopback(url):
            try:
                found.append(Server(name, provider, url, list_models(provider, url, timeout=0.5)))
            except BenchkitError:
                continue
    return found
