"""Photographs and receipts as SVG. Subjects and figures are only strokes, so the file's text does not tell them."""

import random
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from html import escape

from handeye.sandbox.ui.kit import icon
from handeye.sandbox.world import World

SUBJECTS = [
    ("sailboat", "sailing boat", "帆船"),
    ("bike", "bicycle", "自行车"),
    ("car", "car", "汽车"),
    ("tent", "tent", "帐篷"),
    ("umbrella", "umbrella", "雨伞"),
    ("plane", "aeroplane", "飞机"),
    ("fish", "fish", "鱼"),
    ("house", "house", "房子"),
]
COLOURS = [("#d81e1e", "red", "红色"), ("#1447d6", "blue", "蓝色"), ("#0c8a2c", "green", "绿色")]
SHOPS = [
    ("Maple Deli", "枫叶熟食"),
    ("Corner Books", "街角书店"),
    ("Harbour Cafe", "港湾咖啡"),
    ("Swift Cabs", "飞驰出租"),
    ("Pine Pharmacy", "青松药房"),
    ("Lotus Noodles", "荷香面馆"),
    ("Inkwell Supplies", "墨池文具"),
    ("Sunrise Bakery", "朝阳面包房"),
    ("Orchard Market", "果园超市"),
    ("Bolt Hardware", "螺丝钉五金"),
    ("Willow Laundry", "垂柳洗衣"),
    ("Comet Prints", "彗星图文"),
    ("Juniper Grill", "杜松烧烤"),
    ("Meadow Florist", "芳草花店"),
    ("Tandem Cycles", "双轮车行"),
    ("Amber Tea House", "琥珀茶楼"),
    ("Quay Parking", "码头停车场"),
    ("Fern Grocers", "蕨叶食杂"),
    ("Lantern Diner", "灯笼小馆"),
    ("Pebble Gifts", "卵石礼品"),
]
# Each is drawn from the top left of a box of 8 by 14.
_GLYPHS = {
    "0": "m4 0c-5.3 0-5.3 14 0 14s5.3-14 0-14",
    "1": "m1 3l3.5-3v14",
    "2": "m0 3c1-4 8-4 8 1c0 3-5 6-8 10h8",
    "3": "m0 2c3-4 12 0 4 4.5c8 2 2 11-4 5.5",
    "4": "m6 14v-14l-6 10h8",
    "5": "m7.5 0h-6l-1 6c9-3 10 12-.5 7",
    "6": "m7 0c-9 1-9 14-3 14c5 0 6-11-3.5-7",
    "7": "m0 0h8l-5 14",
    "8": "m4 6.5c-6-2-3-6.5 0-6.5s6 4.5 0 6.5c-7 2-4 7.5 0 7.5s7-5.5 0-7.5",
    "9": "m1 14c9-1 9-14 3-14c-5 0-6 11 3.5 7",
    ".": "m4 13v1",
}
_ADVANCE = 12


@dataclass(frozen=True)
class Receipt:
    shop: str
    total: Decimal
    subtotal: Decimal  # which is easily taken for the total
    data: bytes


@cache
def photo(icon_name: str, colour: str) -> bytes:
    shape = icon(icon_name).markup.partition(">")[2].removesuffix("</svg>")
    scenery = (
        '<path d="M0 0h48v36H0z" fill="#e3f1fb"/><circle cx="42" cy="6" r="3" fill="#fbd24e"/>'
        '<path d="M0 28q12-4 24-1t24-2v11H0z" fill="#ecdfc0"/>'
    )
    subject = f'<g transform="translate(12 7)" stroke="{colour}" stroke-width="1.8">{shape}</g>'
    return _svg(480, 360, "0 0 48 36", scenery + subject)


def receipt(world: World, rng: random.Random, shop: str) -> Receipt:
    t = world.t
    prices = [Decimal(rng.randrange(150, 2900)).scaleb(-2) for _ in range(3)]
    subtotal = sum(prices, Decimal())
    total = subtotal + (tax := round(subtotal * Decimal("0.08"), 2))
    cash = (total // 20 + 1) * 20
    rows = [
        *((t(f"Item {number}", f"商品 {number}"), price) for number, price in enumerate(prices, 1)),
        (t("Subtotal", "小计"), subtotal),
        (t("Tax", "税费"), tax),
        (t("TOTAL", "合计"), total),
        (t("Cash", "现金"), cash),
        (t("Change", "找零"), cash - total),
    ]
    words = [f'<text x="150" y="44" font-size="23" font-weight="700" text-anchor="middle">{escape(shop)}</text>']
    strokes = ["M24 64h252M24 168h252M24 280h252"]
    for y, (label, amount) in zip((92, 120, 148, 198, 226, 260, 310, 338), rows, strict=True):
        words.append(f'<text x="24" y="{y}">{label}</text>')
        figures = enumerate(reversed(f"{amount:.2f}"), 1)
        strokes += [f"M{280 - place * _ADVANCE} {y - 14}{_GLYPHS[figure]}" for place, figure in figures]
    paper = '<path d="M0 0h300v364H0z" fill="#f7f2e4"/>'
    print_ = f'<g fill="#222" font-family="sans-serif" font-size="17">{"".join(words)}</g>'
    ink = f'<path d="{"".join(strokes)}" stroke="#222" stroke-width="1.7"/>'
    return Receipt(shop, total, subtotal, _svg(300, 364, "0 0 300 364", paper + print_ + ink))


def _svg(width: int, height: int, view: str, content: str) -> bytes:
    pen = 'fill="none" stroke-linecap="round" stroke-linejoin="round"'
    size = f'width="{width}" height="{height}" viewBox="{view}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {pen}>{content}</svg>\n'.encode()
