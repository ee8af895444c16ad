"""Forty pages: towns, founders and companies in an encyclopedia, reviews of their products, and news of them."""

import random
import re
from dataclasses import replace
from datetime import timedelta

from handeye.sandbox import dates, people
from handeye.sandbox.app import App
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-search .brand { padding: 44px 0 10px; font-weight: 700; }
.app-search .result { gap: 2px; padding: 10px 16px; }
.app-search .result > .accent { font-size: 1.15em; }
.app-search .prose { line-height: 1.6; }
.app-search .prose > .link { display: inline-block; }
.app-search .site { padding: 10px 14px; border-radius: 8px; background: var(--soft); }
.app-search .wiki > .big { font-family: "Liberation Serif", serif; font-size: 2em;
  border-bottom: 1px solid var(--rule); }
.app-search .news > .site { background: #8c1d18; color: #fff; }
.app-search .review > .site { background: #1f4d3a; color: #fff; }
.app-search .facts { gap: 0; padding-block: 6px; max-width: 460px; }
"""

app = App("search", ("Seeker", "寻知"), "globe", hue=245, css=CSS)

LINK = re.compile(r"\[(.+?)\]\((.+?)\)")
SITES = {  # by host: the class of its pages, its name and its icon
    "valleypedia.test": ("wiki", ("Valleypedia", "河谷百科"), "book-open"),
    "courier.test": ("news", ("The Valley Courier", "山谷日报"), "newspaper"),
    "testbench.test": ("review", ("Testbench Reviews", "好物评测室"), "flask-conical"),
}
FACTS = {
    "population": ("Population", "人口"),
    "elevation": ("Elevation (m)", "海拔（米）"),
    "born": ("Year of birth", "出生年份"),
    "founded": ("Founded", "成立年份"),
    "employees": ("Employees", "员工人数"),
    "score": ("Score out of 100", "评分（满分100）"),
    "price": ("Price", "售价"),
    "weight": ("Weight (g)", "重量（克）"),
}

_TOWN_STEMS = [
    ("Alder", "桤"),
    ("Bram", "棠"),
    ("Cald", "禾"),
    ("Dun", "墩"),
    ("Elder", "榆"),
    ("Fen", "沐"),
    ("Gar", "岚"),
    ("Hol", "鹤"),
]
_TOWN_ENDS = [("mere", "溪镇"), ("moor", "岭镇")]
_BRANDS = "Altavo Brinco Cindra Dovik Eskaro Fennix Gralto Halvex Isolo Jorvo Kestro Lumora Marnix Norvel Ostrel Pavix"
_CHINESE_BRANDS = "澜拓 栖岚 铂砾 沐岑 砚川 霁禾 珩越 岱芒 翎柯 朔汀 桉屿 晟苇 泊珞 芮磐 荻舟 昀砂"
_PRODUCTS = [("kettle", "电水壶"), ("speaker", "音箱"), ("desk lamp", "台灯"), ("blender", "搅拌机")]


@record
class WebPage(Record):
    url: str
    kind: str  # town, person, company, review or news
    subject: str  # the name by which a task speaks of it
    title: str
    paragraphs: tuple[str, ...]  # with links as [words](url)
    facts: tuple[tuple[str, int], ...] = ()  # those in FACTS are shown in a box, the others in the prose
    category: str = ""  # of a reviewed product

    @property
    def host(self) -> str:
        return self.url.partition("/")[0]

    @property
    def prose(self) -> str:
        return LINK.sub(r"\1", " ".join(self.paragraphs))

    def fact(self, name: str) -> int:
        return dict(self.facts)[name]


@record
class WebBookmark(Record):
    url: str


@record
class PastSearch(Record):
    incidental = True
    query: str


def pages(world: World, kind: str) -> list[WebPage]:
    return world[WebPage].where(kind=kind)


def linked(world: World, page: WebPage, kind: str) -> WebPage:
    """The first page of a kind that this one links to."""
    targets = (world[WebPage].first(url=url) for _, url in LINK.findall(" ".join(page.paragraphs)))
    return next(target for target in targets if target.kind == kind)


def stated(world: World, page: WebPage) -> list[tuple[str, str]]:
    """A page's facts, as it shows them."""

    def written(name: str, value: int) -> str:
        return world.money(value) if name == "price" else str(value) if name in ("born", "founded") else f"{value:,}"

    return [(world.t(*FACTS[name]), written(name, value)) for name, value in page.facts if name in FACTS]


@app.seed(WebPage)
def seed(world: World, rng: random.Random) -> None:
    t, count = world.t, 8
    serials = iter(rng.sample(range(1000, 10_000), 5 * count))

    def add(path: str, kind: str, subject: str, title: str, texts: list[str], category: str = "", **facts: int) -> str:
        """Returns a link to the page."""
        url, paragraphs, figures = f"{path}/{next(serials)}", tuple(map(str, texts)), tuple(facts.items())
        page = WebPage(url=url, kind=kind, subject=subject, title=str(title), paragraphs=paragraphs, facts=figures)
        world.add(replace(page, category=category))
        return f"[{subject}]({url})"

    def unlike(low: int, high: int, step: int = 1) -> list[int]:
        return rng.sample(range(low, high, step), count)

    wiki, towns = "valleypedia.test/wiki", list[str]()
    places = [t(*stem) + t(*end) for stem in world.words(_TOWN_STEMS) for end in _TOWN_ENDS]
    for name, population, elevation in zip(places, unlike(4000, 90_000), unlike(12, 900), strict=True):
        texts = [t(f"{name} is a market town in the river valley.", f"{name}是位于河谷地带的一座集镇。")]
        texts += [t(f"It lies on the old road from {town}.", f"有一条古道通往{town}。") for town in towns[-1:]]
        towns.append(add(wiki, "town", name, name, texts, population=population, elevation=elevation))

    brands = rng.sample(world.words(t(_BRANDS, _CHINESE_BRANDS).split()), count)
    columns = unlike(1940, 1975), unlike(1996, 2020), unlike(60, 4000), unlike(58, 97), unlike(29, 190), unlike(20, 600)
    for index, (founder, brand) in enumerate(zip(people.names(world, rng, count), brands, strict=True)):
        born, founded, employees, score, price, jobs = (column[index] for column in columns)
        home, school, seat, site = rng.sample(towns, 4)
        texts = [
            t(
                f"{founder} is an engineer and entrepreneur, born in {home}.",
                f"{founder}，工程师、企业家，出生于{home}。",
            ),
            t(f"After studying in {school}, {founder} started a company.", f"早年在{school}求学，毕业后自主创业。"),
        ]
        person = add(wiki, "person", founder, founder, texts, born=born)
        texts = [
            t(
                f"{brand} makes household goods. It was founded by {person}.",
                f"{brand}是一家家居用品公司，由{person}创办。",
            ),
            t(f"The company has its headquarters in {seat}.", f"公司总部设在{seat}。"),
        ]
        company = add(wiki, "company", brand, brand, texts, founded=founded, employees=employees)

        category = str(t(*world.words(_PRODUCTS)[index % 2]))
        product = f"{'KMRTVXZQ'[index]}{rng.randrange(2, 10)}0{t(' ', '')}{category}"
        texts = [
            t(
                f"We used the {product}, made by {company}, for a month.",
                f"这款{product}由{company}生产，我们试用了一个月。",
            ),
            t("It is well built, though the manual could be clearer.", "做工扎实，不过说明书还可以写得更清楚。"),
        ]
        title, facts = t(f"{product} review", f"{product}评测"), {"score": score, "price": price}
        add(
            "testbench.test/reviews",
            "review",
            product,
            title,
            texts,
            category,
            **facts,
            weight=rng.randrange(400, 2400),
        )

        day = dates.short(world, world.now - timedelta(rng.randrange(1, 60)))
        texts = [
            t(f"{day}. {company} will open a new factory in {site}.", f"{day}讯 {company}将在{site}新建一座工厂。"),
            t(f"The plant is to create {jobs} jobs, the company said.", f"公司表示，新工厂将提供{jobs}个就业岗位。"),
        ]
        title = t(f"{brand} to open new factory", f"{brand}宣布新建工厂")
        add("courier.test/business", "news", brand, title, texts, jobs=jobs)
