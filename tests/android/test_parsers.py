"""What a phone prints, as vendors vary it and as a broken connection damages it."""

import io
import re
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from handeye.core.geometry import Size
from handeye.devices.android.screencap import decode
from handeye.devices.android.state import parse_state
from handeye.devices.android.tree import Tree

STATE = """  Display: mDisplayId=7
    init=720x1280 160dpi cur=720x1280 app=720x1280
  mCurrentFocus=Window{b2 u0 com.ex.maps/com.ex.maps.Main}
  Display: mDisplayId=0 (organized)
    init=1080x2400 420dpi cur=1080x2400 app=1080x2274
  mCurrentFocus=Window{a1 u0 com.ex.bank/com.ex.bank.Main}
  mFocusedApp=ActivityRecord{1f u0 com.ex.bank/.Main t7}
  Window #1 Window{a1 u0 com.ex.bank/com.ex.bank.Main}:
      fl=FLAGS
      showing=false
  mWakefulness=Awake
  mViewports=[DisplayViewport{isActive=true, displayId=0, uniqueId='local:46', orientation=0}]
"""
TREE = """<hierarchy><node class="a.RecyclerView" scrollable="true" bounds="[0,0][1080,2400]">
<node clickable="true" bounds="[0,0][1080,200]"><node text="Total $5" bounds="[0,0][500,200]"/>
<node class="a.EditText" text="Hi" hint="To" focused="true" resource-id="a:id/toField" bounds="[500,0][900,200]"/>
</node></node></hierarchy>"""
JUNK = st.text(max_size=4) | st.sampled_from(["0", "-1", "99999999999", "٣", "null", "true", "\n", "{", "<", '"', ""])
EDITS = st.lists(st.tuples(st.integers(0, 400), JUNK), min_size=1, max_size=4)
seeded = settings(derandomize=True, deadline=None, max_examples=150)


def damaged(text, edits):
    pieces = re.findall(r"\d+|[A-Za-z]+|[^A-Za-z\d]", text)
    for place, junk in edits:
        pieces[place % len(pieces)] = junk
    return "".join(pieces)


@pytest.mark.parametrize(
    ("flags", "is_secure"),
    [
        ("LAYOUT_IN_SCREEN SECURE", True),
        ("DIM_BEHIND", False),
        ("81812100", True),
        ("#81812100", True),
        ("81810100", False),
    ],
)
def test_a6_a_secure_window_is_known_by_its_flags_names_or_mask(flags, is_secure):
    state = parse_state(STATE.replace("FLAGS", flags), 0)
    assert (state.is_secure, state.app, state.elsewhere) == (is_secure, "com.ex.bank", {"com.ex.maps"})


@pytest.mark.parametrize(("text", "value"), [("Password", ""), ("••a", "•••")])
def test_an_older_phones_hint_is_not_taken_for_a_password(text, value):
    xml = f'<hierarchy><node class="a.EditText" password="true" text="{text}" bounds="[0,0][9,9]"/></hierarchy>'
    assert Tree(xml, 0, Size(9, 9)).listed[0].element().value == value


@seeded
@given(EDITS)
def test_a_damaged_state_has_a_real_size_or_is_none(edits):
    state = parse_state(damaged(STATE, edits), 0)
    assert state is None or 0 < min(state.size) <= max(state.size) < 100_000


@seeded
@given(EDITS)
def test_a_damaged_tree_is_refused_or_can_be_aimed_at(edits):
    try:
        tree = Tree(damaged(TREE, edits), 0, Size(1080, 2400))
    except ValueError:
        return
    for view in tree.listed:
        assert view.holds(tree.spot(view)) and tree.same_as(view, tree) is view
        assert view.element().box == tree.target(view, "com.ex").box


@seeded
@given(st.booleans(), st.integers(0, 90), st.binary(max_size=6), st.integers(0, 6))
def test_a7_a_damaged_picture_is_a_picture_or_none(is_raw, place, junk, cut):
    Image.new("RGB", (4, 4), "red").save(png := io.BytesIO(), "PNG")
    data = struct.pack("<4I", 4, 4, 1, 0) + bytes(64) if is_raw else png.getvalue()
    picture = decode(data[:place] + junk + data[place + cut :])
    assert picture is None or picture.mode == "RGB"
