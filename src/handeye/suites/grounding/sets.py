"""ScreenSpot-Pro, ScreenSpot-v2 and OSWorld-G, each in the layout and the box form of its authors."""

import asyncio
import json
import zipfile
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from pydantic import JsonValue

from handeye.core.errors import SetupError
from handeye.core.geometry import Size
from handeye.core.suites import Provisions, Published
from handeye.suites.downloads import Pinned
from handeye.suites.grounding.suite import Example, GroundingSuite
from handeye.suites.grounding.targets import region
from handeye.suites.hub import HubSet
from handeye.suites.reported import reported


class PublicSet(GroundingSuite):
    name: ClassVar[str]
    files: ClassVar[Pinned]
    count: ClassVar[int]  # of its examples

    def __init__(self, detail: str = "", provisions: Provisions = Provisions()) -> None:
        self._zoom = provisions.zoom
        folder = self.files.find(detail)
        try:
            super().__init__(self.read(folder), folder)
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = f"an example has no {error}" if isinstance(error, KeyError) else error
            raise SetupError(f"{folder} does not hold {self.name} as its authors lay it out: {cause}") from None

    @classmethod
    @abstractmethod
    def read(cls, folder: Path) -> Iterator[Example]: ...

    @classmethod
    async def fetch(cls, detail: str) -> list[str]:
        return [await cls.files.fetch(detail)]

    def published(self, model: str) -> Published | None:
        settings: dict[str, JsonValue] = {"temperature": 0, "zoom": self._zoom}
        differences = ["A reply that is neither a point nor a refusal is wrong, even if the target is absent."]
        if "gui-owl" in model.lower():
            differences.append("GUI-Owl's script widens each box to whole thousandths of the image; here it is exact.")
        elif isinstance(self, OsWorldG):
            differences.append("MAI-UI's evaluation reads each polygon as a box, and can get no refusal right.")
        if len(self.examples) != self.count:
            differences.append(f"This copy has {len(self.examples):,} examples, and the set has {self.count:,}.")
        if self._zoom:
            differences.append("The size of the authors' crop is not published; here it is half of each side.")
        return reported(self.name + " zoomed" * self._zoom, model, settings, *differences)


class ScreenSpotPro(PublicSet):
    name = "screenspot-pro"
    count = 1581
    files = HubSet.of(name, "likaixin/ScreenSpot-Pro", "210e78d3844251110bff86c95835ebd37a6930fa")

    @classmethod
    def read(cls, folder: Path) -> Iterator[Example]:
        for path in sorted((folder / "annotations").glob("[!.]*.json")):
            for row in _load(path):
                image, target = folder / "images" / row["img_filename"], region("xyxy", row["bbox"])
                groups = {name: row[name] for name in ("group", "application", "platform", "ui_type")}
                yield Example(row["id"], image, row["instruction"], target, groups, Size(*row["img_size"]))


class ScreenSpotV2(PublicSet):
    name = "screenspot-v2"
    count = 1272
    files = HubSet.of(name, "OS-Copilot/ScreenSpot-v2", "5efbb1f1b5463a575f2eb7bc30fe29e49c15f93c")

    @classmethod
    def read(cls, folder: Path) -> Iterator[Example]:
        for platform in ("desktop", "mobile", "web"):
            for number, row in enumerate(_load(folder / f"screenspot_{platform}_v2.json")):
                image, target = folder / "screenspotv2_image" / row["img_filename"], region("xywh", row["bbox"])
                groups = {"platform": platform, "ui_type": row["data_type"], "source": row["data_source"]}
                yield Example(f"{platform}_{number}", image, row["instruction"], target, groups)

    @classmethod
    async def fetch(cls, detail: str) -> list[str]:
        said = await super().fetch(detail)
        if not detail:
            with zipfile.ZipFile((folder := cls.files.find()) / "screenspotv2_image.zip") as images:
                await asyncio.to_thread(images.extractall, folder)
        return said


class OsWorldG(PublicSet):
    name = "osworld-g"
    count = 564
    files = Pinned.of_github(name, "xlang-ai/OSWorld-G", "daa6bd8e0e629f0917ad2984df930bf0bd967540", "", "benchmark/*")
    annotations = "OSWorld-G.json"

    @classmethod
    def read(cls, folder: Path) -> Iterator[Example]:
        folder = folder / "benchmark" if (folder / "benchmark").is_dir() else folder
        classified = _load(folder / "classification_result.json")["classified"]
        abilities = {ability: {row["id"] for row in rows} for ability, rows in classified.items()}
        for row in _load(folder / cls.annotations):
            if (kind := row["box_type"]) not in ("bbox", "polygon", "refusal"):
                raise ValueError(f"the box_type {kind} is unknown")
            target = None if kind == "refusal" else region("xywh" if kind == "bbox" else kind, row["box_coordinates"])
            tested = {ability: "yes" if row["id"] in ids else "no" for ability, ids in abilities.items()}
            image, groups = folder / "images" / row["image_path"], {"target": kind, **tested}
            yield Example(row["id"], image, row["instruction"], target, groups, Size(*row["image_size"]))


class OsWorldGRefined(OsWorldG):
    name = "osworld-g-refined"
    annotations = "OSWorld-G_refined.json"


def _load(path: Path) -> Any:
    return json.loads(path.read_bytes())
