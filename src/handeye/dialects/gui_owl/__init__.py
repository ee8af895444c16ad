"""GUI-Owl-1.5, Instruct and Think: a dialect for each kind of device, and one that picks among them."""

from handeye.dialects.checkpoint.by_device import ByDevice
from handeye.dialects.gui_owl.base import GuiOwlComputer, GuiOwlDialect, GuiOwlMobile
from handeye.dialects.gui_owl.browser import GuiOwlBrowser

__all__ = ["GuiOwl", "GuiOwlBrowser", "GuiOwlComputer", "GuiOwlMobile"]


class GuiOwl(ByDevice):
    pointing = GuiOwlDialect.pointing
    desktop = GuiOwlComputer
    phone = GuiOwlMobile
    browser = GuiOwlBrowser
