"""A model that transformers loads, from the Hugging Face hub or a folder, run in this process."""

import io
import json
import os
import threading
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from PIL import Image as Pillow

from benchkit.core import images, request_options
from benchkit.core.errors import BenchkitError
from benchkit.core.network import obstacle
from benchkit.core.records import Model, Reply, Request
from benchkit.core.text import storable
from benchkit.providers import common, failures, local_setup

# One at a time: they share the processor, and torch's random state.
_LOCK = threading.Lock()
_TEMPLATE_OPTION = "chat_template_kwargs"


@dataclass(frozen=True)
class _Loaded:
    network: Any
    processor: Any  # the tokenizer itself, for a text model
    tokenizer: Any
    sees: bool


def body(model: Model, request: Request, encode: common.Encode) -> common.Body:
    return common.given(
        model=model.name,
        system=request.system or None,
        earlier=common.earlier_turns(request) or None,
        text=request.text,
        images=[encode(image) for image in request.images] or None,
        schema=request.schema,
        **common.parameters(request, "local"),
    ) | request_options.values(request.option)


class Connection:
    def __init__(self, model: Model, access: common.Access) -> None:
        self.model = model
        self.loaded: _Loaded | None = None
        self.grammar_tokens: Any = None

    async def prepare(self, needs_vision: bool) -> common.ServerFacts:
        self.loaded = await common.in_daemon_thread(_load, self.model, needs_vision)
        network = self.loaded.network
        versions = {
            "transformers": version("transformers"),
            "torch": version("torch"),
            "device": network.device.type,
            "precision": str(network.dtype).removeprefix("torch."),
            "parameters": f"{network.num_parameters() / 1e6:.0f}M",
            "model defaults": " ".join(
                f"{name} {value}"
                for name, value in network.generation_config.to_diff_dict().items()
                if name in ("do_sample", "temperature", "top_k", "top_p", "repetition_penalty")
            ),
            "revision": _revision(self.model),
        } | {name: str(value) for name, value in _image_options(self.loaded).items()}
        quirks = {} if _takes_system(self.loaded) else {"system": "Its template has none."}
        return common.ServerFacts(versions, self.loaded.sees, quirks, calls_tools=False)

    async def ask(self, request: Request) -> Reply:
        cancelled = threading.Event()
        try:
            return await common.in_daemon_thread(self._generate, request, cancelled)
        finally:
            cancelled.set()

    async def close(self) -> None:
        self.loaded = None

    def _generate(self, request: Request, cancelled: threading.Event) -> Reply:
        import torch

        assert self.loaded is not None
        network, tokenizer = self.loaded.network, self.loaded.tokenizer
        own_options = _generation_options(self.model, network, request)
        with _LOCK:
            prompt, inputs = _inputs(self.loaded, request)
            length = inputs["input_ids"].shape[1]
            limit = min(request.max_tokens or 512, self._tokens_left(length))
            options = common.parameters(request, "local") | {"max_new_tokens": limit}
            options |= own_options
            options["stopping_criteria"] = [lambda *_, **__: cancelled.is_set()]
            seed, temperature = options.pop("seed", None), options.pop("temperature", None)
            if temperature is not None:
                options["do_sample"] = temperature > 0
            if temperature:
                options["temperature"] = float(temperature)
            if request.schema:
                options["logits_processor"] = [self._schema_processor(request.schema)]
            torch.seed() if seed is None else torch.manual_seed(seed)
            output = network.generate(**inputs, **options)[0].tolist()
            new = output[1:] if network.config.is_encoder_decoder else output[length:]
            text = storable(tokenizer.decode(new, skip_special_tokens=True))
        cut_off = len(new) >= limit and new[-1] not in self._end_tokens()
        # The templated prompt is kept, since a chat template may add a system message of its own.
        received = json.dumps({"text": text, "templated_prompt": prompt})
        stop = common.stop_reason(text, "cut_off" if cut_off else "finished", reasoned=False)
        return Reply(text, stop, self.model.name, length, len(new), received)

    def _tokens_left(self, length: int) -> int:
        assert self.loaded is not None
        config = self.loaded.network.config.get_text_config()
        context = getattr(config, "max_position_embeddings", None) or 10**9
        if length >= context:
            raise failures.CallFailed(
                f"The prompt has {length:,} tokens, and {self.model} takes {context:,}. "
                "Choose a model with a longer context.",
                "too_long",
            )
        return int(context - length)

    def _end_tokens(self) -> list[int]:
        assert self.loaded is not None
        ends = self.loaded.network.generation_config.eos_token_id
        ends = self.loaded.tokenizer.eos_token_id if ends is None else ends
        return ends if isinstance(ends, list) else [ends]

    def _schema_processor(self, schema: Any) -> Any:
        """A logits processor that allows only the tokens that keep the reply within the schema."""
        import llguidance.hf
        import torch

        assert self.loaded is not None
        try:
            self.grammar_tokens = self.grammar_tokens or llguidance.hf.from_tokenizer(
                self.loaded.tokenizer, eos_token=self._end_tokens()[0]
            )
        except ValueError as error:
            raise BenchkitError(
                f"{self.model} cannot be held to a schema ({error}). Choose free-text output."
            ) from None
        grammar = llguidance.LLMatcher.grammar_from_json_schema(
            json.dumps(schema), defaults={"whitespace_pattern": " ?"}
        )
        matcher = llguidance.LLMatcher(self.grammar_tokens, grammar, log_level=0)
        started = False

        def allow(tokens: Any, scores: Any) -> Any:
            nonlocal started
            if started:
                matcher.consume_token(int(tokens[0, -1]))
            started = True
            bias = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
            forbidden = torch.ones(scores.shape[1], dtype=torch.bool)
            forbidden[: len(bias)] = bias[: len(forbidden)] == 0
            return scores.masked_fill(forbidden.to(scores.device), -torch.inf)

        return allow


def _load(model: Model, needs_vision: bool) -> _Loaded:
    if not local_setup.installed():
        raise BenchkitError(f"{model} needs the extra “local”. Run: benchkit install-local")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with _LOCK:
            try:  # a model that is here already needs no network, and tells nobody of its use
                return _from_pretrained(model, needs_vision, local_files_only=True)
            except BenchkitError:
                raise
            except Exception:  # a half-finished download fails in many ways
                return _from_pretrained(model, needs_vision, local_files_only=False)
    except (OSError, ValueError, ImportError) as error:
        raise BenchkitError(
            f"{model} could not be loaded: {str(error).strip().splitlines()[0]}\n"
            + (
                obstacle(error, os.environ.get("HF_ENDPOINT", "https://huggingface.co"))
                or "Check its name or folder, and for a first use the internet connection."
            )
        ) from None


def _from_pretrained(model: Model, needs_vision: bool, local_files_only: bool) -> _Loaded:
    import torch
    import transformers as hf

    source = {"local_files_only": local_files_only, "trust_remote_code": False}
    config = hf.AutoConfig.from_pretrained(model.name, **source)
    sees = type(config) in hf.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    if needs_vision and not sees:
        raise failures.no_vision(model)
    if sees:
        kind = hf.AutoModelForImageTextToText
    else:
        kind = hf.AutoModelForSeq2SeqLM if config.is_encoder_decoder else hf.AutoModelForCausalLM
    network = kind.from_pretrained(model.name, **source)
    processor = (hf.AutoProcessor if sees else hf.AutoTokenizer).from_pretrained(
        model.name, **source
    )
    if torch.cuda.is_available():
        network.to("cuda")
    elif network.num_parameters() < 2e9:
        network.float()  # twice as quick on a CPU; a larger model would not fit in memory
    return _Loaded(network, processor, processor.tokenizer if sees else processor, sees)


def _revision(model: Model) -> str:
    """The hub's commit, after which its cache names the model's folder."""
    from huggingface_hub import try_to_load_from_cache

    path = None if Path(model.name).is_dir() else try_to_load_from_cache(model.name, "config.json")
    return Path(path).parent.name if isinstance(path, str) else ""


def _generation_options(model: Model, network: Any, request: Request) -> dict[str, Any]:
    """Only settings of generation: others of generate()'s arguments would load and run code."""
    options = request_options.values(request.option)
    variables = options.pop(_TEMPLATE_OPTION, {})
    unknown = {name for name in options if name not in network.generation_config.to_dict()}
    unknown |= {name for name in options if name.startswith("_")}
    if not isinstance(variables, dict) or "chat_template" in variables:
        unknown.add(_TEMPLATE_OPTION)
    if unknown:
        raise BenchkitError(
            f"{model} does not take the option {min(unknown)}. It takes the fields of "
            f"transformers' GenerationConfig, and the template's variables as {_TEMPLATE_OPTION}."
        )
    return options


def _image_options(loaded: _Loaded) -> dict[str, Any]:
    """SmolVLM cuts an image into 17 tiles by default, which takes a CPU over a minute."""
    splits = loaded.sees and hasattr(loaded.processor.image_processor, "do_image_splitting")
    return {"do_image_splitting": False} if splits and loaded.network.device.type == "cpu" else {}


def _templated(loaded: _Loaded, request: Request) -> str:
    def message(role: str, text: str, pictures: int) -> dict[str, Any]:
        parts = [*[{"type": "image"}] * pictures, {"type": "text", "text": text}]
        return {"role": role, "content": parts if loaded.sees else text}

    messages = [message("system", request.system, 0)] if request.system else []
    messages += [message(role, content, 0) for role, content in request.earlier]
    messages.append(message("user", request.text, len(request.images)))
    variables = request_options.values(request.option).get(_TEMPLATE_OPTION, {})
    return str(
        loaded.processor.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, **variables
        )
    )


def _takes_system(loaded: _Loaded) -> bool:
    """Some templates raise at a system message, and some leave it out."""
    try:
        return "‹marker›" in _templated(loaded, Request("?", system="‹marker›"))
    except Exception:
        return False


def _inputs(loaded: _Loaded, request: Request) -> tuple[str, Any]:
    pictures = [
        Pillow.open(io.BytesIO(images.strip_metadata(image.data))) for image in request.images
    ]
    prompt, options = request.as_one_text, {"add_special_tokens": True}
    if loaded.processor.chat_template:
        prompt = _templated(loaded, request)
        options = {"add_special_tokens": False}  # the template has put them in
    extra = {"images": pictures, **_image_options(loaded)} if pictures else {}
    inputs = loaded.processor(text=prompt, return_tensors="pt", **options, **extra)
    inputs = inputs.to(loaded.network.device)
    return prompt, inputs.to(loaded.network.dtype) if loaded.sees else inputs
