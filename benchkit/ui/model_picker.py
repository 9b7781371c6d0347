"""Where the models run, which of them, and the key."""

from dataclasses import dataclass, field

import streamlit as st

from benchkit import providers
from benchkit.providers import discovery, keys, local_setup
from benchkit.providers.common import host
from benchkit.types import Model, counted
from benchkit.ui import frame, local, text

_HERE = "This computer (small open models)"
_OTHERS = {
    "OpenAI": "openai",
    "Anthropic": "anthropic",
    "An Ollama server": "ollama",
    "An OpenAI-compatible server": "openai",
}


@dataclass(frozen=True)
class Picked:
    provider: str
    url: str | None
    models: list[str]
    key: str = field(default="", repr=False)


@st.cache_data(ttl=10, show_spinner=False)
def _running() -> dict[str, discovery.Server]:
    return {
        f"{server.name}, running on this computer": server for server in discovery.running_servers()
    }


def show() -> Picked:
    running = _running()
    where = st.selectbox("Where the models run", [*running, _HERE, *_OTHERS], key="where")
    if where == _HERE:
        models = _models(
            where,
            list(local_setup.SMALL_MODELS),
            "Choose, or type a Hugging Face name or a folder",
            preset=True,
        )
        local.size_notice(models)
        return Picked("local", None, models)
    if server := running.get(where):
        return Picked(server.provider, server.url, _models(where, server.models, "Choose"))
    provider, typed = _OTHERS[where], None
    if where not in ("OpenAI", "Anthropic"):
        example = (
            providers.OFFICIAL_URLS["ollama"] if provider == "ollama" else discovery.LM_STUDIO_URL
        )
        typed = st.text_input("The server's address", example, key=f"address {where}") or example
    url = providers.server_url(provider, typed)
    key = key_field(provider, url)
    listed = st.session_state.setdefault("listed models", {})
    with st.container(horizontal=True):
        if st.button("List its models"):  # only on request: it tells the server that we are here
            with frame.refusals():
                listed[url] = discovery.list_models(
                    provider, url, keys.find(Model(provider, "", url), key)
                )
                st.toast(f"Found {counted(len(listed[url]), 'model')}. Choose below.")
        if key and st.button(
            "Remember the key", help="In this computer's keyring, not in the study."
        ):
            with frame.refusals():
                keys.remember(url, key)
                st.toast("The key is in this computer's keyring.")
    return Picked(
        provider, url, _models(url, listed.get(url, []), "Choose, or type a model's name"), key
    )


def key_field(provider: str, url: str, place: str = "") -> str:
    """Keyed by host, so that a key typed for one server never goes to another."""
    found = bool(keys.stored(provider, url))
    return st.text_input(
        text.plain(f"API key for {host(url)}"),
        type="password",
        autocomplete="off",
        placeholder="A stored key was found" if found else "It is never saved in the study",
        key=_field_name(url, place),
    )


def typed_key(url: str) -> str:
    """What the form's own key field holds for this server."""
    return str(st.session_state.get(_field_name(url), ""))


def _field_name(url: str, place: str = "") -> str:
    return f"key {place} {url}"


def _models(key: str, offered: list[str], placeholder: str, preset: bool = False) -> list[str]:
    return st.multiselect(
        "Models",
        offered,
        offered[:1] if preset else None,
        accept_new_options=True,
        placeholder=placeholder,
        key=f"models {key}",
    )
