"""What the providers share: the shape of a client, and what a failed call means."""

import base64
import ipaddress
import json
from collections.abc import Callable, Mapping
from typing import Any, Literal, Protocol
from urllib.parse import urlsplit

from benchkit import images
from benchkit.types import BenchkitError, Image, Model, Reply, Request, StopReason, storable

Body = dict[str, Any]
Encode = Callable[[Image], Any]

TIMEOUT = 600.0  # seconds; a reasoning model, or a large one on a laptop, takes minutes


class Client(Protocol):
    async def prepare(self, needs_vision: bool) -> dict[str, str]:
        """Refuse a model that cannot do the run, where that can be known. Returns versions."""

    async def ask(self, request: Request) -> Reply:
        """One call, never retried here."""

    async def close(self) -> None: ...


class CallFailed(BenchkitError):
    """No reply came. It is not the model's error, so the question stays to be asked."""

    def __init__(
        self,
        message: str,
        remedy: Literal["retry", "skip", "stop"],
        retry_after: float | None = None,
    ) -> None:
        super().__init__(storable(message))
        self.remedy = remedy
        self.retry_after = retry_after


def host(url: str) -> str:
    return urlsplit(url).netloc


def is_loopback(url: str) -> bool:
    name = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def http_options(model: Model) -> dict[str, Any]:
    """The exam goes to the chosen host only: no redirects, and no proxy for this computer."""
    return {"follow_redirects": False, "trust_env": not is_loopback(model.base_url)}


def in_base64(image: Image) -> str:
    return base64.b64encode(images.bare(image.data)).decode("ascii")


def given(**fields: Any) -> Body:
    return {name: value for name, value in fields.items() if value is not None}


def no_vision(model: Model) -> BenchkitError:
    return BenchkitError(
        f"{model} cannot see images. Choose a vision model, or run it on the text alone or with "
        "the hints (--condition none or hint)."
    )


def unreachable(model: Model) -> CallFailed:
    return CallFailed(
        f"No answer came from {model.base_url}. Check the address, the network, and that the "
        "server is running.",
        "retry",
    )


def rejected(
    model: Model, key: str, status: int, said: str, headers: Mapping[str, str] | None = None
) -> CallFailed:
    start = f"{host(model.base_url)} answered {status}: {_without(key, _message(said))[:400]}\n"
    if status in (401, 403):
        return CallFailed(start + "Check the API key for this server.", "stop")
    if status == 402 or "insufficient_quota" in said or "credit balance" in said:
        return CallFailed(start + "Add credit to the account.", "stop")
    if status == 404 or status < 400:
        return CallFailed(start + f"Check the name “{model.name}” and the address.", "stop")
    if status in (408, 409, 429) or status >= 500:
        wait = (headers or {}).get("retry-after", "")
        seconds = float(wait) if wait.replace(".", "", 1).isdecimal() else None
        return CallFailed(start + "The server is busy or failing; try later.", "retry", seconds)
    return CallFailed(start + "Check the settings that it names.", "skip")


def parse_reply(
    model: Model,
    key: str,
    received: str,
    fields: Callable[[Any], tuple[str, StopReason, int | None, int | None]],
) -> Reply:
    """`fields` picks text, stop reason and token counts out of the server's JSON."""
    received = _without(key, received)
    try:
        data = json.loads(received)
        text, stop_reason, tokens_in, tokens_out = fields(data)
        reported = storable(str(data.get("model") or ""))
        counts = [n if type(n) is int and 0 <= n < 2**40 else None for n in (tokens_in, tokens_out)]
        return Reply(storable(text), stop_reason, reported, counts[0], counts[1], received)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CallFailed(
            f"{model.base_url} sent something that is not a model's reply: {received[:200]}\n"
            "Check the server's address.",
            "skip",
        ) from None


def _message(said: str) -> str:
    """The sentence within a server's JSON error."""
    try:
        found = json.loads(said)
    except ValueError:
        return said.strip()
    while isinstance(found, dict) and (inner := found.get("error") or found.get("message")):
        found = inner
    return found if isinstance(found, str) else said.strip()


def _without(key: str, text: str) -> str:
    """Servers echo keys in their errors. A plain word, as local servers take, is no secret."""
    is_word = len(key) < 8 or (key.isalpha() and len(key) < 16)
    return text if is_word else text.replace(key, "[API key]")
