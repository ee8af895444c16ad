import contextlib
import json
import re
import ssl
import threading
from urllib.parse import parse_qs

import ddgs
import pytest
import trustme
from ddgs.exceptions import DDGSException, RatelimitException
from PIL import Image

import handeye
from commands import Command, script
from handeye.agent.batch import MAX_OUTPUT
from handeye.core.citations import cited, is_among
from handeye.core.errors import ActionFailed, SetupError
from handeye.tools.web import fetch, providers
from handeye.tools.web.pages import open_page
from handeye.tools.web.reach import Reach
from handeye.tools.web.research import Research
from local_site import Response, Site
from papers import pdf
from playing import call, said, says, statuses, text_of


def article(*paragraphs, title="Lamps"):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<html><head><title>{title}</title><script>tracker()</script></head><body><main>{body}</main></body></html>"


def as_json(value):
    return Response(json.dumps(value), headers={"Content-Type": "application/json"})


def redirect(url):
    return Response(status=302, headers={"Location": url})


@pytest.fixture
def looked_up():
    return []


@pytest.fixture
def tools(site, looked_up):
    """Every name leads to the site, and only shop.test is allowed."""

    async def resolve(host):
        looked_up.append(host)
        return ["127.0.0.1"]

    return Research(providers.open_provider(site.url()), Reach(["shop.test"], ["shop.test"], resolve)).tools


@pytest.fixture
def read(tools, site):
    async def read(*paths, **arguments):
        return await tools[1].run({"urls": [site.url(path, "shop.test") for path in paths], **arguments}, None)

    return read


async def test_p3_each_hop_is_checked_and_goes_to_the_address_that_was_checked(site, read, looked_up):
    site.add(article("The lamp costs 12 EUR."), "/lamp")
    site.add(redirect("/lamp"), "/old")
    site.add(redirect(site.url("/away", "shop.test.other.test")), "/out")
    assert "The lamp costs 12 EUR." in (await read("/old")).output
    assert (looked_up, [hit.host for hit in site.hits]) == (["shop.test"] * 2, ["shop.test"] * 2)
    with pytest.raises(ActionFailed, match=r"After a redirect: shop\.test\.other\.test:\d+ is not among the allowed"):
        await read("/out")
    assert not site.hits_of("/away")


async def test_a_certificate_is_checked_against_the_name_and_not_the_address(site, tools, monkeypatch):
    authority, serving, trusting = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("shop.test", "127.0.0.1").configure_cert(serving)
    authority.configure_trust(trusting)
    monkeypatch.setattr(fetch, "_trust", lambda: trusting)
    site.secure(serving)
    assert (await said(tools[1], urls=f"https://shop.test:{site.port}/")).endswith("ok")
    with pytest.raises(ActionFailed, match="Hostname mismatch"):
        await said(tools[1], urls=f"https://www.shop.test:{site.port}/")


async def test_pages_are_read_at_once_and_one_failure_spoils_no_other(site, read):
    together = threading.Barrier(4, timeout=30)
    pages = {
        "/a": article(*(f"Paragraph {number} is about lamps and their bulbs." for number in range(400))),
        "/b": Response(pdf("The warranty lasts three years.", Image.new("RGB", (210, 297)))),
        "/c": Response(article("Größe: 30 cm").encode("cp1252"), headers={"Content-Type": "text/html; charset=latin1"}),
        "/d": Response("gone", 404),
    }
    for path, page in pages.items():
        site.add(lambda _, page=page: (together.wait(), page)[1], path)
    effect = await read(*pages)
    assert [source.url[-2:] for source in effect.sources] == ["/a", "/b", "/c"]
    for words in ("Title: Lamps", "Paragraph 0 ", "three years", "Größe: 30 cm", "NOT READ. The site answered 404"):
        assert words in effect.output
    assert (len(effect.images), len(effect.output) < MAX_OUTPUT, "tracker" in effect.output) == (1, True, False)


async def test_a_long_page_is_loaded_once_and_read_in_parts(site, read):
    site.add(article(*(f"Paragraph {number} is about lamps and their bulbs." for number in range(400))))
    text, start = "", 0
    while start is not None:
        text += (output := (await read("/", start=start)).output)
        start = (more := re.search(r"start=(\d+)", output)) and int(more[1])
    assert (re.findall(r"Paragraph (\d+)", text), len(site.hits)) == (list(map(str, range(400))), 1)


async def test_a_page_keeps_its_links_lists_and_tables(site, read):
    site.add(
        "<title>Prices</title><h1>Prices</h1><ul><li><a href=/a>Desk lamp</a><li><a href=b?x=1>Floor lamp</a></ul>"
        "<table><tr><th>Item<th>Price<tr><td>Bulb<td>3 EUR</table><footer>Call 555 0100</footer>"
    )
    output = (await read("/")).output
    for words in (site.url("/a", "shop.test"), site.url("/b?x=1", "shop.test"), "| Bulb | 3 EUR |", "555 0100"):
        assert words in output


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (redirect("/"), "without end"),
        ("<div id=app></div><script>start()</script>", "no text without its scripts"),
        (Response("x" * 2000), "over the limit"),
        (Response("cut", headers={"Content-Length": "99"}), "could not be loaded"),
    ],
)
async def test_what_cannot_be_read_says_why(site, read, monkeypatch, page, cause):
    monkeypatch.setattr(fetch, "MAX_BYTES", 1000)
    site.add(page)
    with pytest.raises(ActionFailed, match=cause):
        await read("/")


async def test_searxng(site, tools):
    hits = [{"url": "http://shop.test/a", "title": "A\nlamp", "content": "Bright."}, {"url": "http://other.test/"}]
    site.add(as_json({"results": hits}), "/search")
    output = await said(tools[0], query="灯 & format=html")
    assert output.startswith("1. A lamp\nhttp://shop.test/a\nBright.\n(1 left out")
    assert parse_qs(site.hits[0].query) == {"q": ["灯 & format=html"], "format": ["json"]}
    site.add(as_json({"results": []}), "/search")
    assert "Nothing was found" in await said(tools[0], query="x")


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (Response(status=403), "search.formats"),
        (as_json({"results": [], "unresponsive_engines": [["brave", "timeout"]]}), "failed: brave: timeout"),
        ("<p>Sign in", "not answer with a list"),
    ],
)
async def test_a_failed_search_is_not_an_empty_one(site, tools, page, cause):
    site.add(page, "/search")
    with pytest.raises(ActionFailed, match=cause):
        await said(tools[0], query="lamp")


async def test_serper(site, monkeypatch):
    monkeypatch.setattr(providers, "SERPER_URL", site.add(as_json({"organic": [{"link": "u", "snippet": "s"}]})))
    monkeypatch.delenv("SERPER_API_KEY", raising=False)
    with pytest.raises(SetupError, match="SERPER_API_KEY"):
        providers.open_provider("serper")
    monkeypatch.setenv("SERPER_API_KEY", "key")
    (hit,) = await providers.open_provider("serper")("lamp")
    (sent,) = site.hits
    assert (hit.url, hit.snippet, sent.headers["X-API-KEY"], json.loads(sent.body)["q"]) == ("u", "s", "key", "lamp")


async def test_ddgs(monkeypatch):
    class StandIn:
        def text(self, query, max_results):
            if fault := {"none": DDGSException("No results found."), "busy": RatelimitException("429")}.get(query):
                raise fault
            return [{"title": "t", "href": "u", "body": "s"}]

    monkeypatch.setattr(ddgs, "DDGS", StandIn)
    assert [hit.url for hit in await providers.ddgs("lamp")] == ["u"]
    for query, cause in (("none", "or the search engines refuse"), ("busy", "429")):
        with pytest.raises(ActionFailed, match=cause):
            await providers.ddgs(query)


async def test_a_searxng_on_this_machine_is_not_asked_through_a_proxy(site, monkeypatch):
    site.add(Response('{"results": []}'), "/search")
    with contextlib.closing(Site()) as proxy:
        for variable, value in {"http_proxy": proxy.url(), "no_proxy": ""}.items():
            monkeypatch.setenv(variable, value)
            monkeypatch.setenv(variable.upper(), value)
        assert (await providers.searxng(site.url(), "lamp"), proxy.hits) == ([], [])


@pytest.mark.parametrize(
    ("answer", "known"),
    [
        ("See https://a.test/p.", [True]),
        ("[https://a.test/p](https://a.test/p#top) (http://www.a.test/p/)", [True] * 3),
        ("(https://a.test/Lamp_(light)), 见https://a.test/%E7%81%AF。", [True, True]),
        ({"sources": ["https://a.test/p,https://a.test/p2"], "www.b.test": 1}, [False, True, False]),
        ("https://a.test/p?id=2 https://a.test https://a.test:81/p https://a.test@b.test/p", [False] * 4),
    ],
)
def test_addresses_in_an_answer(answer, known):
    pages = ["https://a.test/p", "https://a.test/Lamp_(light)", "https://a.test/灯"]
    assert [is_among(address, pages) for address in cited(answer)] == known


def test_an_answer_goes_back_until_it_cites_only_what_was_read(site, tmp_path):
    lamp, old = site.add(article("The lamp costs 12 EUR."), "/lamp"), site.add(redirect("/lamp"), "/old")
    gone = site.add(Response(status=404), "/gone")
    site.add(as_json({"results": [{"url": old}]}), "/search")

    def answer(*urls):
        return call("finish", status="success", answer=f"12 EUR ({', '.join(urls)}).")

    replies = [[call("search", query="lamp")], [call("read", urls=[old, gone]), answer(old)], [answer(old, gone)]]
    model = script(tmp_path, *(says(*calls) for calls in [*replies, [answer(old)]]))
    command = Command(tmp_path, "run", "Price?", "--device=none", "--search", site.url(), "--json", *model).finish()
    assert (command.status, command.json["sources"]) == (0, [{"url": lamp, "title": "Lamps"}])
    run = handeye.load_run(command.json["path"])
    assert list(map(statuses, run.steps)) == [["ok"], ["ok", "failed"], ["failed"], ["ok"]]
    assert f"when you wrote it: {gone}\\n" in text_of(run.calls[-1].request)


async def test_a_page_that_the_browser_showed_may_be_cited(site, browse, carry_out):
    browser = await browse(article("The lamp costs 12 EUR."))
    run, model = await carry_out(call("finish", status="success", answer=site.url()), device=browser, search=site.url())
    assert (len(run.steps), [source.title for source in run.sources]) == (1, ["Lamps"])
    assert "list_files" not in text_of(model.requests[0])


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("El niño pequeño comió mañana en el jardín.", "cp1252"),
        ("这盏台灯的高度是三十厘米。它适合在厨房和办公室里使用。我们提供三年的保修服务。", "gbk"),
        ("Größe", "utf-8"),
    ],
)
def test_a_page_that_states_no_encoding_is_read(words, encoding):
    page = fetch.Fetched(url="http://shop.test/", kind="text/html", charset=None, data=article(words).encode(encoding))
    assert open_page(page).text == words
