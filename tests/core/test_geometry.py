import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handeye.core.actions import from_call
from handeye.core.errors import MalformedReply
from handeye.core.geometry import Size, fit_patches, to_pixel, to_point

seeded = settings(derandomize=True, database=None, deadline=None)
sizes = st.builds(Size, st.integers(100, 8000), st.integers(100, 8000))


def test_c2_the_far_corner_is_the_last_pixel_and_beyond_it_is_refused():
    assert to_pixel((1000, 1000), Size(1080, 2400)) == (1079, 2399)
    with pytest.raises(MalformedReply, match="1000"):
        from_call("click", {"point": [1400, 20]})


@seeded
@given(sizes, st.floats(0, 1000), st.floats(0, 1000))
def test_every_point_is_on_the_screen_and_its_pixel_round_trips(size, x, y):
    pixel = to_pixel((x, y), size)
    assert 0 <= pixel[0] < size.width
    assert 0 <= pixel[1] < size.height
    assert to_pixel(to_point(pixel, size), size) == pixel


@seeded
@given(sizes, st.sampled_from([28, 32]))
def test_patches_are_whole_and_within_the_area(size, factor):
    width, height = fit_patches(size, factor, 65_536, 1_000_000)
    assert width % factor == height % factor == 0
    assert 65_536 <= width * height <= 1_000_000
