"""An Android phone, emulator or container as a device, through adb."""

from handeye.core.errors import missing_extra

try:
    from handeye.devices.android.device import Android
except ModuleNotFoundError as error:
    raise missing_extra("Android", "android") from error

__all__ = ["Android"]
