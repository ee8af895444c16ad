import io

import pytest
from PIL import Image

from dialects.dialect_samples import frame
from handeye.core.frames import Frame
from handeye.core.geometry import Box, Size, fit_patches
from handeye.dialects.pictures import Picture, in_patches


@pytest.mark.parametrize(
    ("size", "factor", "most", "expected"),
    [
        ((1080, 2400), 32, 13_107_200, (1088, 2400)),
        ((1280, 720), 32, 13_107_200, (1280, 704)),
        ((3840, 2160), 32, 3_072_000, (2336, 1312)),
        ((1920, 1080), 28, 13_107_200, (1932, 1092)),
        ((1080, 2400), 28, 13_107_200, (1092, 2408)),
    ],
)
def test_c1_frames_are_resized_to_whole_patches(size, factor, most, expected):
    assert fit_patches(Size(*size), factor, 3136, most) == expected


def test_a_picture_is_encoded_once_and_belongs_to_no_run(tmp_path, monkeypatch):
    picture = in_patches(frame(size=(330, 210)), 10**6)
    first = picture.frame()
    data = first.read()
    first.save(tmp_path)
    (tmp_path / first.filename).unlink()
    monkeypatch.delattr(Frame, "from_image")
    assert picture.frame().read() == data


def test_the_histories_of_hundreds_of_episodes_are_encoded_once(monkeypatch):
    source = frame(size=(40, 40))
    pictures = [Picture(source, Size(width, height)) for width in range(1, 36) for height in range(1, 31)]
    drawn = [picture.frame() for picture in pictures]
    monkeypatch.delattr(Frame, "from_image")
    assert [picture.frame() for picture in pictures] == drawn


def test_a_mark_outlines_its_box_and_hides_none_of_it():
    image = in_patches(frame(size=(320, 320)), 10**6, (Box(100, 100, 200, 140),)).frame().image().convert("L")
    assert image.getpixel((150, 140)) < 150
    assert image.getpixel((101, 86)) < 150
    assert image.crop((104, 104, 196, 136)).getextrema()[0] > 230


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_frame_of_odd_size_keeps_its_geometry_when_shrunk_far(kind):
    image = Image.new("L", (1001, 801), "white")
    image.paste(0, (901, 0, 1001, 801))
    image.save(data := io.BytesIO(), kind)
    small = Frame.from_bytes(data.getvalue()).resized(Size(100, 80))
    assert small.mode == "RGB"
    assert small.getpixel((89, 40))[0] > 200
    assert small.getpixel((90, 40))[0] < 55
