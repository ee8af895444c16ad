"""Host rules, as pure functions: nothing here is requested."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from handeye.core.hosts import HostRule, covered, site_of

LABELS = st.text("abcxyz", min_size=1, max_size=6)
HOSTS = st.lists(LABELS, min_size=1, max_size=3).map(lambda labels: ".".join([*labels, "test"]))


@pytest.mark.parametrize(
    ("rule", "url", "expected"),
    [
        ("shop.test", "https://WWW.Shop.Test.:8443/a", True),
        ("shop.test", "wss://shop.test/", True),
        ("https://shop.test/cart", "https://shop.test/", True),
        ("*.shop.test", "https://a.b.shop.test/", True),
        ("*.shop.test", "https://shop.test/", True),
        ("bücher.test", "https://xn--bcher-kva.test/", True),
        ("[::1]:3000", "http://[::1]:3000/", True),
        ("shop.test:443", "https://shop.test/", True),
        ("shop.test:443", "http://shop.test/", False),
        ("http://shop.test:8443?a", "http://shop.test/", False),
        ("shop.test", "https://mail.shop.test/", False),
        ("shop.test", "https://shоp.test/", False),  # with a Cyrillic letter
        ("fass.test", "https://faß.test/", False),
        ("shop.test", "file://shop.test/a", False),
        ("shop.test", "https://shop.test:99999/", False),
        ("My Bank", "https://shop.test/", False),
    ],
)
def test_p3_rules(rule, url, expected):
    assert covered(url, [rule]) == expected


@pytest.mark.parametrize("text", ["", "*", ".", "a b", "a..test", "shop.*", "me@shop.test", "shop.test:x", "faß.test"])
def test_p3_a_wrong_rule_is_an_error(text):
    with pytest.raises(ValueError, match="is not a host"):
        HostRule.parse(text)


@seed(3)
@settings(database=None, deadline=None)
@given(HOSTS, LABELS, st.sampled_from(["", "*."]), st.integers(1, 65535))
def test_p3_only_the_parsed_host_counts(host, label, wildcard, port):
    rules, other = [wildcard + host], f"{label}.example"
    assert covered(f"https://{other}@{host}:{port}/{other}?{other}#{other}", rules)
    assert covered(f"http://{host}:{port}/", [site_of(f"http://{host}:{port}/")])
    assert covered(f"https://{label}.{host}/", rules) == bool(wildcard)
    disguises = [f"{host}.{other}", f"{label}{host}", f"{host}@{other}", f"{host}:1@{other}"]
    for disguise in disguises + [f"{other}{mark}{host}" for mark in ("/", "\\", "\\@", "?.", "#.", "#@", "/.")]:
        assert not covered(f"https://{disguise}", rules), disguise


@seed(3)
@settings(database=None, deadline=None)
@given(st.sampled_from(["", "http://", "https://["]), st.text())
def test_p3_any_text_gets_an_answer(start, text):
    assert not covered(start + text, ["never-drawn.test"])
