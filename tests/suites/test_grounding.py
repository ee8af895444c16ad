import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import handeye
from benchmark_machines import png, write_files
from handeye.core.errors import SetupError
from handeye.core.geometry import Size
from handeye.core.suites import Provisions
from handeye.runs.reader import load_run
from handeye.suites.grounding import OsWorldG, OsWorldGRefined, OwnGrounding, ScreenSpotPro, ScreenSpotV2
from handeye.suites.grounding.targets import Rectangle, region
from playing import Answering

SIZE = Size(1000, 500)
SHOT = png(SIZE)
REFUSAL = '{"coordinate": null}'


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def pro(folder):
    row = {"id": "a", "img_filename": "x/a.png", "img_size": SIZE, "instruction": "Save", "bbox": [10, 20, 30, 40]}
    row |= {"group": "Dev", "application": "editor", "platform": "linux", "ui_type": "icon"}
    return write_files(folder, {"annotations/editor.json": [row], "images/x/a.png": SHOT})


def v2_lists():
    row = {"img_filename": "a.png", "instruction": "Save", "bbox": [10, 20, 30, 40]}
    row |= {"data_type": "icon", "data_source": "editor"}
    return {f"screenspot_{platform}_v2.json": [row] for platform in ("desktop", "mobile", "web")}


def osworld_g(folder):
    targets = {"bbox": [10, 20, 30, 40], "polygon": [0, 0, 400, 0, 0, 400], "refusal": [0, 0, 0, 0]}
    shared = {"image_path": "a.png", "image_size": SIZE}
    rows = [{"id": kind, "instruction": kind, "box_type": kind, "box_coordinates": targets[kind]} for kind in targets]
    files = {
        "OSWorld-G.json": [row | shared for row in rows],
        "OSWorld-G_refined.json": [row | shared | {"instruction": "Refined"} for row in rows],
        "classification_result.json": {"classified": {"text_matching": [{"id": "bbox"}]}},
        "images/a.png": SHOT,
    }
    return write_files(folder / "benchmark", files).parent


async def verdicts(suite, answer, tmp_path, **options):
    results = []
    await handeye.evaluate(suite, model=Answering(answer), out=tmp_path / "out", on_result=results.append, **options)
    return {result.task: result for result in results}


def test_e5_the_same_four_numbers_mean_what_each_data_set_declares(tmp_path):
    v2 = write_files(tmp_path / "v2", v2_lists() | {"screenspotv2_image/a.png": SHOT})
    assert ScreenSpotPro(str(pro(tmp_path / "pro"))).examples["a"].target == Rectangle(10, 20, 30, 40)
    assert ScreenSpotV2(str(v2)).examples["web_0"].target == Rectangle(10, 20, 40, 60)
    suite = OsWorldG(str(folder := osworld_g(tmp_path / "g")))
    assert suite.examples["bbox"].target == Rectangle(10, 20, 40, 60)
    assert suite.groups("bbox") == {"target": "bbox", "text_matching": "yes"}
    assert suite.groups("refusal") == {"target": "refusal", "text_matching": "no"}
    assert OsWorldGRefined(str(folder)).version != suite.version


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("[40, 120]", {"bbox", "polygon"}),  # the box's far corner
        ("[41, 120]", {"polygon"}),
        ("[300, 600]", set()),  # inside the polygon's bounds only
        ("[0, 0]", {"polygon"}),  # which is no refusal
        (REFUSAL, {"refusal"}),
        ("I cannot tell.", set()),
    ],
)
async def test_e5_refusals_are_scored_and_an_unusable_reply_is_wrong_at_once(reply, right, tmp_path):
    asked = []
    results = await verdicts(f"osworld-g:{osworld_g(tmp_path)}", lambda request: asked.append(1) or reply, tmp_path)
    assert {name: result.verdict.status for name, result in results.items()} == {
        name: "passed" if name in right else "failed" for name in ("bbox", "polygon", "refusal")
    }
    assert len(asked) == 3


async def test_e3_doing_nothing_is_no_refusal(tmp_path):
    score = await handeye.evaluate(f"osworld-g:{osworld_g(tmp_path)}", model="idle", out=tmp_path / "out")
    assert (score.passed, score.failed) == (0, 3)


@pytest.mark.parametrize("zoom", [False, True])
async def test_the_requests_are_those_of_ground_and_are_recorded(zoom, tmp_path):
    options, reply = {"dialect": "gui-owl", "zoom": zoom}, lambda request: "[50, 100]"
    results = await verdicts(f"screenspot-pro:{pro(tmp_path)}", reply, tmp_path, **options)
    found = await handeye.ground_async(SHOT, "Save", model=Answering(reply), **options)
    run = load_run(tmp_path / "out" / results["a"].run)
    assert [call.request for call in run.calls] == [call.request for call in found.calls]
    assert len(run.calls) == 1 + zoom
    assert run.verified is zoom  # the second look is at the top left quarter


async def test_the_published_protocol_uses_the_given_prompt_and_the_score_for_the_zoom(tmp_path):
    folder, requests = write_files(pro(tmp_path), {"prompt.txt": "Their words."}), []
    model = Answering(lambda request: requests.append(request) or REFUSAL)
    model.name = "mPLUG/GUI-Owl-1.5-8B-Instruct"
    options = {"protocol": "published", "system_prompt": folder / "prompt.txt", "out": tmp_path / "out"}
    await handeye.evaluate(f"screenspot-pro:{folder}", model=model, **options)
    assert requests[0].messages[0].text == "Their words."
    scores = [ScreenSpotPro(str(folder), Provisions(zoom=zoom)).published(model.name).score for zoom in (False, True)]
    assert scores == [0.711, 0.778]


async def test_an_own_table_as_a_spreadsheet_saves_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # stored on its side
    Image.new("RGB", (500, 1000)).save(photo := io.BytesIO(), "JPEG", exif=exif)
    table = (
        "\ufeffImage;Instruction;XYWH;Polygon;Absent;App\r\n"
        "shots\\a.jpg;Save;[900, 20, 30, 40];;;editor\r\n;;;;;\r\n"
        "shots\\a.jpg;Corner;;(0,0) (400,0) (0,400);;editor\r\n"
        "shots\\a.jpg;Print;;;Yes;viewer\r\n"
    )
    write_files(tmp_path, {"own.csv": table, "shots/a.jpg": photo.getvalue()})
    results = await verdicts(f"grounding:{tmp_path / 'own.csv'}", lambda request: "[910, 60]", tmp_path)
    assert [results[name].verdict.status for name in "123"] == ["passed", "failed", "failed"]
    assert results["3"].groups == {"app": "viewer"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"bbox": [10, 20, 30, 40]}, "exactly one of xyxy, xywh"),
        ({"xyxy": [10, 20, 30, 40], "absent": True}, "exactly one"),
        ({"xyxy": [100, 200, 30, 40]}, "the box is empty"),
        ({"xyxy": [0.1, 0.2, 0.3, 0.4]}, "in pixels"),
        ({"polygon": [1, 2, 3, 4]}, "three corners"),
        ({"absent": True, "image": "gone.png"}, "gone.png.* is not there"),
    ],
)
def test_e5_a_wrong_example_is_refused_before_any_is_asked(fields, cause, tmp_path):
    write_files(tmp_path, {"own.jsonl": json.dumps({"image": "a.png", "instruction": "Save"} | fields), "a.png": SHOT})
    with pytest.raises(SetupError, match=cause):
        OwnGrounding(str(tmp_path / "own.jsonl"))


async def test_a_set_on_the_hub_counts_only_once_it_has_come_whole(monkeypatch):
    with zipfile.ZipFile(images := io.BytesIO(), "w") as archive:
        archive.writestr("screenspotv2_image/a.png", SHOT)
    halves = iter([v2_lists(), {"screenspotv2_image.zip": images.getvalue()}])

    def download(repository, *, local_dir, **_):
        if not (write_files(local_dir, next(halves)) / "screenspotv2_image.zip").exists():
            raise ConnectionError("cut off")

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    with pytest.raises(SetupError, match="cut off"):
        await ScreenSpotV2.fetch("")
    with pytest.raises(SetupError, match="--prepare"):
        ScreenSpotV2()
    await ScreenSpotV2.fetch("")
    assert len(ScreenSpotV2().task_ids()) == 3


@settings(derandomize=True, max_examples=100, deadline=None)
@given(*[st.integers(1, 400)] * 4, st.integers(0, 999), st.integers(0, 999))
def test_a_polygon_of_a_box_holds_what_the_box_holds(x, y, width, height, across, down):
    corners = [x, y, x + width, y, x + width, y + height, x, y + height]
    point = across + 0.5, down + 0.5
    assert region("polygon", corners).holds(point, SIZE) == region("xywh", [x, y, width, height]).holds(point, SIZE)
