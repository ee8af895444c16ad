"""From the name that a user gives to a model. Nothing heavy is imported, loaded or contacted here."""

import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from handeye.core.errors import SetupError
from handeye.core.protocols import Model
from handeye.models.cards import located
from handeye.models.providers import OWN_KEY_VARIABLE, PROVIDERS, ROLE_KEY_VARIABLES, Provider
from handeye.models.relay import Relay
from handeye.models.scripted import Scripted


def open_model(
    name: str,
    *,
    base_url: str | None = None,
    relay_dir: Path | None = None,
    constrain: bool | None = None,
    longest_reply: int | None = None,
) -> Model:
    prefix, colon, rest = name.partition(":")
    if not name.strip() or (colon and not rest.strip()):
        raise SetupError(f"The model {name!r} lacks a name.")
    if name == "relay":
        return Relay(relay_dir)
    if colon and prefix == "scripted":
        return Scripted.from_file(Path(rest).expanduser())
    if colon and prefix in PROVIDERS:
        return _served(rest, PROVIDERS[prefix], base_url, constrain, longest_reply)
    if base_url:
        return _served(name, Provider(base_url), base_url, constrain, longest_reply)
    folder = Path(located(name))
    if folder.is_dir():
        name = str(folder)
    elif folder.is_absolute() or name.startswith("."):
        raise SetupError(f"The model {name} is not a folder.")
    elif colon:
        raise SetupError(
            f"Unknown provider {prefix!r} in the model {name!r}. Choose from: {', '.join(PROVIDERS)}; "
            "or give --base-url, the address of a server that serves this name."
        )
    from handeye.models.local import LocalModel

    return LocalModel(name, constrain=bool(constrain))


def open_beside(
    role: str, name: str, base_url: str | None, relay_dir: Path | None, longest_reply: int | None = None
) -> Model:
    """A second model of a run. The first one's key must not go to its server."""
    from handeye.models.endpoint import Endpoint

    model = open_model(name, base_url=base_url, relay_dir=relay_dir, longest_reply=longest_reply)
    if isinstance(model, Endpoint) and base_url:
        variable = ROLE_KEY_VARIABLES[role]
        provider = replace(model.provider, key_variables=(variable,))
        return Endpoint(model.name, provider, os.environ.get(variable, "").strip(), longest_reply=longest_reply)
    return model


def runs_here(model: Model) -> bool:
    """Whether its requests stay on this machine. A model of your own says so with `is_local = True`."""
    if isinstance(provider := getattr(model, "provider", None), Provider):
        is_loopback = re.fullmatch(r"localhost|127(\.\d+){3}|::1", urlsplit(provider.base_url).hostname or "")
        return bool(is_loopback) and not model.name.endswith((":cloud", "-cloud"))  # which Ollama passes on
    return isinstance(model, Relay | Scripted) or getattr(model, "is_local", False) is True


def _served(
    name: str, provider: Provider, base_url: str | None, constrain: bool | None, longest_reply: int | None
) -> Model:
    from handeye.models.endpoint import Endpoint

    if constrain:
        raise SetupError(f"Decoding can be constrained only for a model that runs here, and {name} is on a server.")
    if base_url:
        # A provider's key goes only to that provider, so another address never gets it.
        provider = replace(provider, base_url=base_url, key_variables=(OWN_KEY_VARIABLE,), header_variables={})
    key = next(filter(None, (os.environ.get(variable, "").strip() for variable in provider.key_variables)), "")
    if provider.key_variables and not key and not base_url:
        raise SetupError(f"{name} needs an API key. Set {' or '.join(provider.key_variables)}.")
    return Endpoint(name, provider, key, longest_reply=longest_reply)
