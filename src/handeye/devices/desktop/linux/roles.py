"""AT-SPI's numbers for roles and states, in our words."""


class State:
    CHECKED = 1 << 4
    EDITABLE = 1 << 7
    ENABLED = 1 << 8
    EXPANDABLE = 1 << 9
    EXPANDED = 1 << 10
    FOCUSED = 1 << 12
    MULTILINE = 1 << 17
    PRESSED = 1 << 20
    SELECTED = 1 << 23
    SENSITIVE = 1 << 24
    SHOWING = 1 << 25
    MANAGES_DESCENDANTS = 1 << 31
    DEFAULT = 1 << 39
    READ_ONLY = 1 << 43


ROLES = {
    **dict.fromkeys([43, 62, 129], "button"),  # push, toggle and menu buttons
    **dict.fromkeys([8, 35, 45], "menuitem"),
    **dict.fromkeys([29, 81, 116], "text"),  # label, caption, static
    **dict.fromkeys([61, 79], "textbox"),
    **dict.fromkeys([2, 9, 16, 19, 22], "dialog"),  # also alerts, and choosers of colours, files and fonts
    **dict.fromkeys([55, 65, 66], "grid"),  # tables and trees
    **dict.fromkeys([49, 95], "scrollable"),  # also a web page
    **dict.fromkeys([26, 27], "image"),
    **dict.fromkeys([6, 18], "canvas"),
    **dict.fromkeys([34, 63, 68], "clipping"),  # menu bar, tool bar, viewport
    **dict.fromkeys([48, 50], "ignored"),  # scroll bar, separator
    **{7: "checkbox", 11: "combobox", 32: "option", 33: "menu", 37: "tab", 40: "password", 44: "radio"},
    **{51: "slider", 52: "spinbutton", 56: "cell", 57: "columnheader", 60: "terminal", 73: "paragraph"},
    **{83: "heading", 87: "form", 88: "link", 90: "row", 91: "treeitem", 130: "switch"},
}
GROUPS = ("dialog", "form", "row")
CLIPPING = ("clipping", "scrollable", "grid")
FIELDS = ("textbox", "password", "spinbutton", "terminal")
LEAVES = (*FIELDS, "button", "menuitem", "text", "image", "checkbox", "radio", "switch", "slider", "link", "heading")
UNLISTED = ("", "clipping", "ignored", *GROUPS)


def state_words(role: str, state: int) -> tuple[str, ...]:
    # Qt 6 gives a read-only field both states.
    editable = state & (State.EDITABLE | State.READ_ONLY) == State.EDITABLE or role == "terminal"
    words = {
        "focused": state & State.FOCUSED,
        "checked": state & (State.CHECKED | State.PRESSED),
        "selected": state & State.SELECTED,
        "expanded" if state & State.EXPANDED else "collapsed": state & State.EXPANDABLE,
        "disabled": role not in ("text", "image", "heading") and not state & (State.SENSITIVE | State.ENABLED),
        "editable": editable,
        "readonly": role in FIELDS and not editable,
        "multiline": role in FIELDS and state & State.MULTILINE,
        "default": state & State.DEFAULT,
    }
    return tuple(word for word, holds in words.items() if holds)
