"""`handeye doctor`: each part is proved by using it."""

from collections.abc import AsyncIterator

from handeye.assembly.doctor.devices import prove_device
from handeye.assembly.doctor.findings import Finding, finding
from handeye.assembly.doctor.machine import extras, prove_confined_shell, prove_install
from handeye.assembly.doctor.model import Examinee
from handeye.assembly.settings import Settings
from handeye.core import registry
from handeye.core.errors import SetupError

_NO_MODEL = (
    "Not checked, as none was named. Add --model NAME, with --base-url URL if it is on a server. "
    "A hub id, such as the default {}, is downloaded first: several GB."
)


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    """A wrong call raises `SetupError` before anything is checked."""
    for spec in settings.device:
        registry.load("device", spec.partition(":")[0])
    has_model = "model" in settings.model_fields_set or settings.base_url
    if settings.dialect:
        registry.load("dialect", settings.dialect)
        if not has_model:
            raise SetupError("A dialect is checked with its model. Add --model NAME.")

    yield await finding("install", prove_install())
    for each in extras():
        yield each
    for spec in dict.fromkeys(settings.device):
        if spec != "none":
            yield await finding(spec, prove_device(spec, settings))
    yield await finding("confined shell", prove_confined_shell(), needed=settings.confined_shell)
    if has_model:
        yield await finding("model", Examinee.prove(settings))
    else:
        yield Finding(part="model", status="note", detail=_NO_MODEL.format(settings.model))
