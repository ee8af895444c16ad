"""Chrome and Chromium as a device."""

from handeye.devices.browser.device import Browser
from handeye.devices.browser.process import Chromium

__all__ = ["Browser", "Chromium"]
