import gc

import pytest

from handeye.sandbox import catalog


@pytest.mark.parametrize("chosen", [0, 100, 50_000])
def test_a_program_keeps_its_own_collection_threshold(chosen):
    before = gc.get_threshold()
    try:
        gc.set_threshold(chosen)
        catalog._collect_less_often()
        assert gc.get_threshold()[0] == chosen
    finally:
        gc.set_threshold(*before)
