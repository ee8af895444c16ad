import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handeye.core.keys import NAMED_KEYS, chord


@pytest.mark.parametrize(
    ("spellings", "keys"),
    [
        (["Ctrl+ArrowLeft"], ("ctrl", "left")),
        (["cmd", "A"], ("meta", "a")),
        (["ctrl++"], ("ctrl", "+")),
        (["Ctrl + Shift + -"], ("ctrl", "shift", "-")),
        (["+"], ("+",)),
        (["Page Down", "page_up", "VOLUME-UP"], ("pagedown", "pageup", "volume_up")),
        ([" ", "\n", "Esc"], ("space", "enter", "escape")),
    ],
)
def test_d4_spellings_meet_in_one_table(spellings, keys):
    assert chord(spellings) == keys


@pytest.mark.parametrize("spelling", ["hyper", "ctrl+", "", "f13", "\x00", "ctrl c"])
def test_d4_unknown_names_are_errors(spelling):
    with pytest.raises(ValueError, match="unknown key"):
        chord([spelling])


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(sorted(NAMED_KEYS)) | st.characters(categories=["L", "N", "P", "S"]), min_size=1))
def test_a_chord_reads_the_same_again(spellings):
    keys = chord(spellings)
    assert len(keys) == len(spellings)
    assert chord(keys) == keys
