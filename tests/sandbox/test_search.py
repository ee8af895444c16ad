import pytest

from handeye.core.errors import ActionFailed
from handeye.sandbox.apps.search.data import LINK, WebPage, linked, pages
from handeye.sandbox.apps.search.engine import ranked, read_page, terms, web_search
from handeye.sandbox.world import Variant, World


@pytest.fixture(params=[("train", "en"), ("test", "en"), ("train", "zh"), ("test", "zh")], ids="-".join)
def world(request):
    return World(Variant.of(3, *request.param))


def test_terms_ignore_case_width_and_plurals_and_pair_chinese():
    assert terms("Ｋ20 Kettles!") == {"k20", "kettle"}
    assert terms("K20电水壶") == {"k20", "电水", "水壶"}


def test_every_page_is_the_first_result_for_its_title(world):
    assert len(world[WebPage]) == 40
    assert all(ranked(world, page.title)[0] == page for page in world[WebPage])


def test_a_question_finds_its_subject(world):
    for town in pages(world, "town"):
        question = world.t(f"what is the population of {town.subject}", f"{town.subject}有多少人口")
        assert town in ranked(world, question)[:3]


def test_a_query_without_known_terms_finds_nothing(world):
    assert ranked(world, "zzz") == ranked(world, " ?! ") == []


def test_tools_can_follow_every_link(world):
    review = pages(world, "review")[0]
    found = read_page(world, f"https://{web_search(world, review.title)[0]['url']}")
    assert linked(world, review, "company").url in found
    for page in world[WebPage]:
        for words, url in LINK.findall(read_page(world, page.url)):
            assert read_page(world, url).startswith(f"# {words}\n")
    with pytest.raises(ActionFailed, match="no page at nowhere"):
        read_page(world, "nowhere.test")
