"""What the providers share: the shape of a client, and of a reply."""

import asyncio
import base64
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

from benchkit.core import images, network, request_options
from benchkit.core.records import Image, Model, Pdf, Reply, Request, StopReason
from benchkit.core.settings import SETTINGS, Api, OpenAiApi
from benchkit.core.text import tokens

T = TypeVar("T")
Body = dict[str, Any]
Encode = Callable[[Image | Pdf], Any]

TIMEOUT = 600.0  # seconds; a reasoning model, or a large one on a laptop, takes minutes
TOOL = "exam_answer"  # the name of the schema, and of the tool that may stand in for it
_LEAST_CACHED = 1024  # tokens; no service caches fewer


@dataclass(frozen=True)
class Access:
    key: str = field(default="", repr=False)
    direct: bool = False  # past any proxy that the environment names


@dataclass(frozen=True)
class ServerFacts:
    """What a server says of a model before any question is sent."""

    versions: Mapping[str, str] = field(default_factory=dict)
    sees: bool | None = None
    quirks: Mapping[str, str] = field(default_factory=dict)
    cuts_at: int | None = None  # tokens, where it would cut a longer exchange without a word
    context: int | None = None  # tokens
    calls_tools: bool | None = None
    effort_levels: tuple[str, ...] = ()  # of reasoning; none where it does not say
    is_lm_studio: bool = False


class Client(Protocol):
    async def prepare(self, needs_vision: bool) -> ServerFacts: ...

    async def ask(self, request: Request) -> Reply:
        """One call, never retried here."""

    async def close(self) -> None: ...


def host(url: str) -> str:
    return urlsplit(url).netloc


def http_client(kind: Callable[..., T], model: Model, access: Access, **options: Any) -> T:
    """A client that carries the key, for the calls that no SDK makes. It follows no redirect."""
    headers = auth_headers(model.provider, access.key)
    return network.client(kind, model.base_url, access.direct, headers=headers, **options)


def reply_timeout(request: Request) -> float:
    """A timeout that fits the longest reply at 30 tokens a second, since a cut one is paid for."""
    return max(TIMEOUT, (request.max_tokens or 0) / 30)


async def encoded(
    body: Callable[[Model, Request, Encode], Body], model: Model, request: Request
) -> Body:
    if request.images or request.pdfs:  # which would hold up the other calls
        return await asyncio.to_thread(body, model, request, _to_base64)
    return body(model, request, _to_base64)


async def in_daemon_thread(work: Callable[..., T], *arguments: Any) -> T:
    """Run work in a thread that, unlike asyncio.to_thread's, nothing waits for at exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def _to_base64(file: Image | Pdf) -> str:
    data = file.data if isinstance(file, Pdf) else images.strip_metadata(file.data, file.shrunk_to)
    return base64.b64encode(data).decode("ascii")


def given(**fields: Any) -> Body:
    return {name: value for name, value in fields.items() if value is not None}


def parameters(request: Request, api: Api) -> Body:
    """The request's settings, each under the name that it has in this API."""
    body: Body = {}
    for name, setting in SETTINGS.items():
        if api in setting.sent_as and (value := getattr(request, name)) is not None:
            *groups, last = setting.sent_as[api].split(".")
            within = body
            for group in groups:
                within = within.setdefault(group, {})
            within[last] = value
    return body


def with_options(body: Body, request: Request) -> Body:
    return request_options.merged(body, request_options.values(request.option))


def openai_api(request: Request) -> OpenAiApi:
    """Which of OpenAI's APIs a request goes to: the one chosen, or else the one learnt."""
    learnt: OpenAiApi = "completions" if "completions" in request.quirks else "chat"
    return request.api or ("responses" if "responses" in request.quirks else learnt)


def has_cacheable_start(request: Request) -> bool:
    """Whether a request starts as others do. Its images come first, and are its own."""
    shared = tokens(request.text[: request.shared_length]) + sum(p.tokens for p in request.pdfs)
    return shared >= _LEAST_CACHED and not request.images


def message_parts(request: Request, attached: list[Body], kind: str, mark: Body) -> list[Body]:
    """The files and then the text, with a mark for the service's cache after what is shared.

    The text is cut in two at the mark, but not a character of it changes.
    """
    if not (mark and has_cacheable_start(request)) or "cache_mark" in request.quirks:
        return [*attached, {"type": kind, "text": request.text}]
    start, rest = request.text[: request.shared_length], request.text[request.shared_length :]
    *shared, last = [*attached, {"type": kind, "text": start}] if start else attached
    return [*shared, last | mark, {"type": kind, "text": rest}]


def earlier_turns(request: Request) -> list[Body]:
    return [turn._asdict() for turn in request.earlier]


def opening_messages(request: Request) -> list[Body]:
    """All that comes before the request's own text."""
    system = [{"role": "system", "content": request.system}] if request.system else []
    return system + earlier_turns(request)


def stop_reason(text: str, stated: StopReason, reasoned: bool) -> StopReason:
    if text.strip() or stated in ("refused", "filtered"):
        return stated
    return "only_reasoning" if reasoned else "cut_off" if stated == "cut_off" else "empty"


def ample_tokens(request: Request) -> int:
    """An upper estimate: more tokens than nearly any model counts in this request."""
    turns = [
        text
        for turn in request.turns
        for call, result_text in turn.results
        for text in (call.arguments, result_text)
    ]
    attached = 1500 * len(request.images) + sum(2 * pdf.tokens for pdf in request.pdfs)
    return len("".join([request.all_text, *turns]).encode()) // 2 + attached


def auth_headers(provider: str, key: str) -> dict[str, str]:
    if provider == "anthropic":
        return {"x-api-key": key, "anthropic-version": "2023-06-01"}
    return {"authorization": f"Bearer {key}"} if key else {}
