import pytest

from handeye.sandbox.apps import notes
from handeye.sandbox.apps.notes.screens import reordered
from handeye.sandbox.tasks.effects import changes
from handeye.sandbox.world import Variant, World


@pytest.mark.parametrize(("moved", "onto", "order"), [("c", "a", "cabd"), ("a", "d", "bcda"), ("b", "b", "abcd")])
def test_a_dragged_item_takes_the_place_that_it_is_dropped_on(moved, onto, order):
    assert reordered(tuple("abcd"), moved, onto) == tuple(order)


@pytest.mark.parametrize(("body", "holds"), [("Old\n\n- new.", True), ("New", False), ("New\nOld", False)])
def test_appending_must_keep_the_old_text_first(body, holds):
    first = World(Variant.of(0))
    note = first.add(notes.Note(title="Plan", body="Old", edited=first.now))
    last = first.fork()
    last.update(note, body=body)
    assert notes.appending(note, "New").effects[0].claim(first, last, changes(first, last)) == holds
