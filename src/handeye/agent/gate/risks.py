"""What an action risks, judged only from what the device shows."""

from handeye.agent.gate import words
from handeye.agent.gate.money import is_a_sum, sums_in
from handeye.core import actions
from handeye.core.actions import Action
from handeye.core.observation import Target
from handeye.core.trajectory import Risk

MAX_COMMAND_LABEL = 60  # longer text on something that is not a button is a headline, not a command
_CHOICES = ("checkbox", "radio", "switch")
_INERT = ("page", "tab", "select", "listbox", "textbox", "searchbox", "password", "spinbutton", "combobox", "terminal")


def screen_risk(action: Action, target: Target) -> Risk | None:
    match action:
        case actions.Type() | actions.Key() if target.role == "terminal":
            return "shell"
        case actions.Click(button="left") | actions.LongPress() | actions.Drag() | actions.Upload():
            return _press_risk(target)
        case actions.Type() if "editable" not in target.states:
            # The field that will take the text, and any Enter, cannot be known until this has been pressed.
            return _press_risk(target) or ("unknown" if presses_enter(action, target) else None)
        case actions.Type() | actions.Key() if presses_enter(action, target):
            return _enter_risk(target) if "editable" in target.states else _press_risk(target, by_key=True)
        case actions.Key() if "editable" not in target.states:
            if "space" in action.keys:
                return _press_risk(target)
            return "delete" if "delete" in action.keys else None
        case actions.Select():
            return "delete" if _named_risk(action.option) == "delete" else None
        case actions.AnswerDialog(accept=True) if target.role in ("confirm", "prompt"):
            return _text_risk(target.label)
    return None


def presses_enter(action: actions.Type | actions.Key, target: Target) -> bool:
    multiline = "multiline" in target.states
    if isinstance(action, actions.Type):
        return not multiline and any(mark in action.text for mark in "\r\n")
    return "enter" in action.keys and not (multiline and "shift" in action.keys)


def _named_risk(label: str) -> Risk | None:
    label = label.strip()
    return None if words.HARMLESS.search(label) else _verb_risk(label)


def _verb_risk(text: str) -> Risk | None:
    return next((risk for risk, verbs in words.VERBS.items() if verbs.search(text)), None)


def _text_risk(text: str) -> Risk | None:
    """The risk of saying yes to this text."""
    if words.AMOUNTS.search(text) and sums_in(text):
        return "pay"
    risk = _verb_risk(text)
    return None if risk == "grant" and "cookie" in text.lower() else risk


def _form_risk(target: Target) -> Risk | None:
    """The risk of submitting what has been filled in."""
    labels = [label for label, _ in target.fields]
    if any(map(words.PAYMENT_FIELDS.search, labels)):
        return "pay"
    return "send" if any(map(words.MESSAGE_FIELDS.search, labels)) else None


def _press_risk(target: Target, *, by_key: bool = False) -> Risk | None:
    label = target.label.strip()
    if target.role in _INERT or target.role in _CHOICES:
        if by_key and target.submit:
            return _enter_risk(target)
        return "grant" if target.role in _CHOICES and _named_risk(label) == "grant" else None
    if target.role != "button" and len(label) > MAX_COMMAND_LABEL:
        return None
    if risk := _named_risk(label):
        # A Reply button with nothing written yet only opens the editor.
        return None if label.lower().startswith(("reply", "comment")) and not target.fields else risk
    if target.role == "button" and is_a_sum(label):
        return "pay"
    if not any(character.isalnum() for character in label) and not words.CONFIRMS.search(label):
        return _icon_risk(target)
    if words.CONFIRMS.search(label):
        return _confirming_risk(target)
    return "pay" if "submits" in target.states and _form_risk(target) == "pay" else None


def _confirming_risk(target: Target) -> Risk | None:
    asked = _text_risk(target.context)
    if "in dialog" in target.states or asked == "pay":
        return asked or _form_risk(target)
    return _form_risk(target) or (asked if "?" in target.context or "？" in target.context else None)


def _icon_risk(target: Target) -> Risk | None:
    if risk := next((risk for risk, names in words.ICONS.items() if names.search(target.hints)), None):
        return risk
    if target.role not in ("button", "clickable") or words.HARMLESS_ICONS.search(target.hints):
        return None
    if "in search" in target.states:
        return None
    return _form_risk(target) or ("unknown" if target.role == "button" and not target.label else None)


def _enter_risk(field: Target) -> Risk | None:
    if "in search" in field.states:
        return None
    for label in field.submit.split(" | "):
        if risk := _named_risk(label) or (_confirming_risk(field) if words.CONFIRMS.search(label) else None):
            return risk
    if words.PAYMENT_FIELDS.search(field.label) or _form_risk(field) == "pay":
        return "pay"
    return "send" if words.MESSAGE_FIELDS.search(field.label) else None
