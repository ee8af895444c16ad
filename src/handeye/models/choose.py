"""From the name that a user gives to a model. Nothing heavy is imported, loaded or contacted here."""

import os
from dataclasses import replace
from pathlib import Path

from handeye.core.errors import SetupError
from handeye.core.protocols import Model
from handeye.models.providers import OWN_KEY_VARIABLE, PROVIDERS, Provider
from handeye.models.relay import Relay
from handeye.models.scripted import Scripted


def open_model(
    name: str, *, base_url: str | None = None, relay_dir: Path | None = None, constrain: bool | None = None
) -> Model:
    prefix, colon, rest = name.partition(":")
    if not name.strip() or (colon and not rest.strip()):
        raise SetupError(f"The model {name!r} lacks a name.")
    if name == "relay":
        return Relay(relay_dir)
    if colon and prefix == "scripted":
        return Scripted.from_file(Path(rest).expanduser())
    if colon and prefix in PROVIDERS:
        return _served(rest, PROVIDERS[prefix], base_url, constrain)
    if base_url:
        return _served(name, Provider(base_url), base_url, constrain)
    folder = Path(name).expanduser()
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


def _served(name: str, provider: Provider, base_url: str | None, constrain: bool | None) -> Model:
    from handeye.models.endpoint import Endpoint

    if constrain:
        raise SetupError(f"Decoding can be constrained only for a model that runs here, and {name} is on a server.")
    if base_url:
        # A provider's key goes only to that provider, so another address never gets it.
        provider = replace(provider, base_url=base_url, key_variables=(OWN_KEY_VARIABLE,))
    key = next(filter(None, (os.environ.get(variable, "").strip() for variable in provider.key_variables)), "")
    if provider.key_variables and not key and not base_url:
        raise SetupError(f"{name} needs an API key. Set {' or '.join(provider.key_variables)}.")
    return Endpoint(name, provider, key)
