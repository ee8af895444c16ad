import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handeye.core.actions import ACTION_TYPES, aims, from_call, to_call
from handeye.core.errors import MalformedReply

CALLS = {
    "click": {"point": [1, 2.5], "button": "right", "count": 2, "modifiers": ["ctrl"]},
    "long_press": {"element": 0, "seconds": 2},
    "move": {"element": 3},
    "drag": {"start": {"point": [0, 0]}, "end": {"element": 0}, "hold": True},
    "scroll": {"direction": "down", "amount": 2},
    "type": {"text": "", "clear": True},
    "key": {"keys": ["ctrl", "+"]},
    "select": {"element": 1, "option": "Blue"},
    "upload": {"paths": ["a.txt"]},
    "dialog": {"accept": False, "text": ""},
    "tab": {"index": 0, "close": True},
    "open": {"target": "Notes"},
    "wait": {"seconds": 0},
    "shell": {"command": "ls", "timeout": 5},
    "switch": {"device": "phone"},
    "note": {"text": "茶"},
    "ask_user": {"text": "Which?"},
    "take_over": {"text": "Sign in."},
    "finish": {"status": "success", "answer": {"found": [0, None]}},
    "lookup": {"name": "Ada"},
}
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["point", "element"]), inner),
    max_leaves=4,
)


@pytest.mark.parametrize("name", [*ACTION_TYPES, "lookup"])
def test_every_action_round_trips(name):
    assert to_call(from_call(name, CALLS[name])) == (name, CALLS[name])


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.sampled_from([(name, field) for name in CALLS for field in CALLS[name]]), values)
def test_m4_any_argument_is_refused_by_name_or_survives_storing(place, value):
    name, field = place
    try:
        action = from_call(name, CALLS[name] | {field: value})
    except MalformedReply as error:
        assert name in str(error)
    else:
        assert from_call(*json.loads(json.dumps(to_call(action), allow_nan=False))) == action


@pytest.mark.parametrize(
    "arguments",
    [{}, {"point": [1, 2], "element": 1}, {"point": [-1, 2]}, {"point": [True, 2]}, {"element": True}, {"x": 1}],
)
def test_m4_a_click_needs_exactly_one_real_target(arguments):
    with pytest.raises(MalformedReply):
        from_call("click", arguments)


def test_a_drag_takes_bare_targets():
    start, end = aims(from_call("drag", {"start": [1, 2], "end": 3}))
    assert (start.point, end.element) == ((1, 2), 3)
