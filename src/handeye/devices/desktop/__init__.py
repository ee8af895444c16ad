"""A computer's screen, mouse and keyboard as a device."""

from handeye.core.errors import missing_extra

try:
    from handeye.devices.desktop.device import Desktop
except ModuleNotFoundError as error:
    raise missing_extra("The desktop", "desktop") from error

__all__ = ["Desktop"]
