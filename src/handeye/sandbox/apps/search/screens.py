"""The search page, its results, and the pages that they lead to."""

from functools import partial

from handeye.sandbox.apps.search.data import LINK, SITES, PastSearch, WebBookmark, WebPage, app, pages, stated
from handeye.sandbox.apps.search.engine import ranked, snippet
from handeye.sandbox.ui.kit import box, button, card, empty, heading, icon, icon_button, line, link, pair, row, text
from handeye.sandbox.ui.node import Child, Node
from handeye.sandbox.ui.ui import UI


@app.screen
def home(ui: UI) -> Node:
    t, world = ui.t, ui.world
    recent = [
        row(past.query, on=ui.to(results, query=past.query), key=past, lead=icon("history", "dim"))
        for past in list(world[PastSearch])[:-4:-1]
    ]
    return ui.page(
        "",
        text(app.named(world), "huge accent centre brand"),
        box(_search_bar(ui), css="pad"),
        recent,
        heading(t("In the news", "今日要闻")),
        [_entry(ui, page) for page in sorted(pages(world, "news"), key=lambda page: page.url)[:3]],
        actions=icon_button("book-marked", t("Bookmarks", "书签"), ui.to(bookmarks)),
    )


@app.screen
def results(ui: UI, query: str) -> Node:
    def result(page: WebPage) -> Node:
        parts = text(page.url, "small dim clip"), text(page.title, "accent"), text(snippet(page), "small")
        return box(parts, css="stack result", role="link", key=page, on=ui.to(article, url=page.url))

    found = [result(page) for page in ranked(ui.world, query)]
    nothing = empty("search-x", ui.t("No results", "没有找到相关结果"))
    return ui.page(app.named(ui.world), found or nothing, header=_search_bar(ui, query))


@app.screen
def article(ui: UI, url: str) -> Node:
    t, world, page = ui.t, ui.world, ui.world[WebPage].first(url=url)
    style, site, emblem = SITES[page.host]
    marks = world[WebBookmark].where(url=url)

    def paragraph(index: int, words: str) -> Node:
        pieces = LINK.split(words)  # text, a link's words, its address, text...
        parts: list[Child] = [pieces[0]]
        for label, target, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            parts += [link(label, ui.to(article, url=target), key=target), after]
        return box(parts, css="text prose", role="text", key=f"paragraph {index}")

    def toggle() -> None:
        if marks:
            world.remove(marks[0])
        else:
            world.add(WebBookmark(url=url))
        ui.toast(t("Bookmark removed", "已移除书签") if marks else t("Bookmarked", "已加入书签"))

    facts = [pair(name, value) for name, value in stated(world, page)]
    citing = [other for other in world[WebPage] if any(f"({url})" in words for words in other.paragraphs)]
    related = [link(other.title, ui.to(article, url=other.url), key=other) for other in citing]
    return ui.page(
        page.host,
        line(icon(emblem), text(t(*site), "bold"), css="site"),
        text(page.title, "big"),
        [paragraph(index, words) for index, words in enumerate(page.paragraphs)],
        bool(facts) and card(facts, css="facts"),
        bool(related) and [heading(t("See also", "相关页面")), *related],
        actions=[
            icon_button(
                "search", t("New search", "重新搜索"), partial(ui.back, len(ui.running.stack) if ui.running else 0)
            ),
            icon_button("bookmark", t("Bookmark", "加入书签"), toggle, pressed=bool(marks)),
        ],
        css=f"pad {style}",
    )


@app.screen
def bookmarks(ui: UI) -> Node:
    shown = [_entry(ui, ui.world[WebPage].first(url=mark.url)) for mark in ui.world[WebBookmark]]
    return ui.page(ui.t("Bookmarks", "书签"), shown or empty("bookmark", ui.t("No bookmarks", "暂无书签")))


def _entry(ui: UI, page: WebPage) -> Node:
    _, site, emblem = SITES[page.host]
    return row(page.title, ui.t(*site), on=ui.to(article, url=page.url), key=page, lead=icon(emblem, "dim"))


def _search_bar(ui: UI, initial: str = "") -> Node:
    def search() -> None:
        if query := ui["query"].strip():
            for past in ui.world[PastSearch].where(query=query):
                ui.world.remove(past)
            ui.world.add(PastSearch(query=query))
            ui.set("query", initial)
            ui.go(results, query=query)

    field = ui.field("query", ui.t("Search the web", "搜索网页"), initial, bare=True, enter="Search")
    field.role = "searchbox"
    return line(box(icon("search", "dim"), field, css="search line"), button(ui.t("Search", "搜索"), search, "primary"))
