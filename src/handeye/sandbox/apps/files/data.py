"""The files that a world starts with, besides documents and sheets."""

import random
from collections.abc import Sequence
from functools import cache
from itertools import product

from handeye.sandbox.app import App
from handeye.sandbox.apps.files import pictures
from handeye.sandbox.apps.files.pictures import Receipt
from handeye.sandbox.records import File
from handeye.sandbox.world import World

CSS = """
.app-files .tile { gap: 4px; }
.app-files .tile img { width: 100%; height: 104px; object-fit: cover; object-position: top; }
.app-files .row .image img, .app-files .kind { width: 36px; height: 36px; object-fit: cover; }
.app-files .kind { display: grid; place-items: center; flex: none; border-radius: 8px; background: var(--soft); }
.app-files .row .title { overflow-wrap: anywhere; } .app-files .content > .row { padding-block: 3px; }
.app-files .header .tabs { flex: none; }
"""
app = App("files", ("Files", "文件"), "folder", hue=38, css=CSS)

PAPERS = [
    ("Lease", "租房合同"),
    ("Insurance policy", "保险单"),
    ("Boarding pass", "登机牌"),
    ("Bank statement", "银行对账单"),
    ("Warranty", "保修卡"),
    ("Payslip", "工资条"),
    ("Timetable", "课程表"),
    ("Tax return", "纳税申报表"),
    ("Oven manual", "烤箱说明书"),
    ("Floor plan", "户型图"),
    ("Concert ticket", "演唱会门票"),
    ("Water bill", "水费账单"),
    ("Price list", "价目表"),
    ("Certificate", "结业证书"),
]
SHELVES = [("Archive", "归档"), ("Personal", "个人"), ("Work", "工作")]  # in Documents
TRAYS = [("Done", "已处理"), ("To do", "待处理")]  # on the Desktop
CAMERA = "Pictures/Camera"


def documents_folder(world: World, names: tuple[str, str]) -> str:
    return f"Documents/{world.t(*names)}"


def receipts_folder(world: World) -> str:
    return f"Pictures/{world.t('Receipts', '收据')}"


def photos(world: World) -> dict[str, tuple[tuple[str, str, str], tuple[str, str, str]]]:
    """By path: the subject and its colour."""
    rng, kinds = world.rng("photos"), list(product(world.words(pictures.SUBJECTS), pictures.COLOURS))
    numbers = rng.sample(range(1000, 10_000), len(kinds))
    return dict(sorted((f"{CAMERA}/IMG_{number}.svg", kind) for number, kind in zip(numbers, kinds, strict=True)))


def receipts(
    world: World, rng: random.Random, folder: str, count: int, pool: Sequence[tuple[str, str]] = pictures.SHOPS
) -> dict[str, Receipt]:
    """By path, each from another shop."""
    shops, numbers = rng.sample(world.words(pool), count), sorted(rng.sample(range(100, 1000), count))
    return {
        f"{folder}/scan_{number}.svg": pictures.receipt(world, rng, world.t(*shop))
        for number, shop in zip(numbers, shops, strict=True)
    }


def seeded_receipts(world: World) -> dict[str, Receipt]:
    return receipts(world, world.rng("receipts"), receipts_folder(world), 5)


@cache  # so that all worlds share the bytes
def filler(kilobytes: int) -> bytes:
    return bytes(kilobytes * 1000)


@app.seed(File)
def seed(world: World, rng: random.Random) -> None:
    t, year = world.t, world.variant.start.year
    shelves = [documents_folder(world, names) for names in SHELVES]
    papers = rng.sample(world.words(PAPERS), len(PAPERS) // 2)
    places = ["Downloads"] * 3 + ["Desktop", *shelves]
    paths = [
        f"{folder}/{t(*paper)} {each}.pdf"
        for paper, folder in zip(papers, places, strict=True)
        for each in (year - 1, year - 2)
    ]
    paths += [f"Desktop/{t(*tray)}/{t('Form', '表单')} {rng.randrange(10, 100)}.pdf" for tray in TRAYS]
    for kind, stem in (("zip", t("backup", "备份")), ("mp3", t("recording", "录音"))):
        paths += [f"Downloads/{stem}-{number}.{kind}" for number in rng.sample(range(10, 100), rng.randint(2, 3))]
    for path, size in zip(paths, rng.sample(range(2, 30), len(paths)), strict=True):
        world.add(File(path=path, data=filler(size)))
    for path, (subject, colour) in photos(world).items():
        world.add(File(path=path, data=pictures.photo(subject[0], colour[0])))
    for path, receipt in seeded_receipts(world).items():
        world.add(File(path=path, data=receipt.data))
