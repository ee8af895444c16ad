"""The rule alone, with a stub resolver. Nothing here opens a connection."""

from dataclasses import replace
from ipaddress import ip_address, ip_network

import pytest

from handeye.assembly.settings import Settings
from handeye.assembly.tools import reach_of
from handeye.core.errors import ActionFailed
from handeye.tools.web.reach import Reach, is_public, own_networks

PUBLIC = "93.184.216.34"


def answering(*addresses):
    async def resolve(host):
        return addresses

    return resolve


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.100.100.200", "192.0.0.192"),
        *("169.254.169.254", "168.63.129.16", "224.0.0.1", "255.255.255.255"),
        *("::1", "::", "fe80::1%eth0", "fd00:ec2::254", "fec0::1", "ff02::1"),
        *("::ffff:127.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:c0a8:101::", "2001::1"),
    ],
)
def test_what_is_not_public(address):
    assert not is_public(address)


def test_what_is_public_unless_this_machine_is_on_its_network():
    assert all(map(is_public, [PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2a02:810:1:2::1"]))
    assert not is_public("2a02:810:1:2::1", [ip_network("2a02:810:1:2::/64")])
    assert any(ip_address("127.0.0.2") in network for network in own_networks())


async def test_one_private_address_among_public_ones_refuses_the_name():
    assert await Reach(resolve=answering(PUBLIC)).addresses("https://news.test") == (PUBLIC,)
    with pytest.raises(ActionFailed, match="own network"):
        await Reach(resolve=answering(PUBLIC, "10.0.0.1")).addresses("https://news.test")


@pytest.mark.parametrize(
    ("settings", "url", "cause"),
    [
        ({"private_host": "wiki.test"}, "http://wiki.test:81/", None),
        ({"private_host": "*.corp.test"}, "http://a.corp.test/", None),
        ({"allow_host": "wiki.test"}, "http://wiki.test/", None),
        ({"start": "http://app.test/home"}, "http://app.test/help", None),
        ({"search": "http://find.test:8888"}, "http://find.test:8888/about", None),
        ({"start": "http://app.test/home"}, "http://app.test:9200/", "own network"),
        ({"allow_host": "*.pages.test"}, "http://anyone.pages.test/", "own network"),
        ({"private_host": "wiki.test"}, "http://wiki.test.other.test/", "own network"),
        ({"private_host": "wiki.test"}, "http://other.test\\@wiki.test/", "own network"),
        ({"private_host": "wiki.test", "allow_host": "shop.test"}, "http://wiki.test/", "not among the allowed"),
        ({}, "file:///notes.txt", "not a web address"),
    ],
)
async def test_p3_only_hosts_that_the_user_named_may_be_private(settings, url, cause):
    reach = replace(reach_of(Settings(**settings)), resolve=answering("10.0.0.1"))
    if cause:
        with pytest.raises(ActionFailed, match=cause):
            await reach.addresses(url)
    else:
        assert await reach.addresses(url) == ("10.0.0.1",)
