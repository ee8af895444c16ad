"""Where reading may go: the allowed hosts, and the user's own network only where they named it."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import psutil

from handeye.core.errors import ActionFailed
from handeye.core.hosts import covered, endpoint, site_of

Network = IPv4Network | IPv6Network
Resolver = Callable[[str], Awaitable[Sequence[str]]]

_INTERNET_V6 = IPv6Network("2000::/3")
_TRANSLATED = IPv6Network("64:ff9b::/96")  # NAT64, which carries an IPv4 address
# Older versions of Python take the first for public. The second is Azure's service for its own machines.
_NEVER_PUBLIC = (IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32"))


def is_public(text: str, nearby: Iterable[Network] = ()) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _TRANSLATED else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner), nearby)
        if address not in _INTERNET_V6:
            return False
    return address.is_global and not address.is_multicast and not any(address in n for n in (*_NEVER_PUBLIC, *nearby))


def own_networks() -> list[Network]:
    """Those that this machine is on. With IPv6, a home's addresses look like any others."""
    return [
        ip_network((each.address.partition("%")[0], int(ip_address(each.netmask)).bit_count()), strict=False)
        for interface in psutil.net_if_addrs().values()
        for each in interface
        if each.family in (socket.AF_INET, socket.AF_INET6) and each.netmask
    ]


async def look_up(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


@dataclass(frozen=True)
class Reach:
    allowed: Sequence[str] = ()  # none means any
    private: Sequence[str] = ()  # the hosts that may be on the user's own network
    resolve: Resolver = look_up

    def allows(self, url: str) -> bool:
        return not self.allowed or covered(url, self.allowed)

    async def addresses(self, url: str) -> Sequence[str]:
        """The addresses to connect to. The name must not be looked up again: the next answer could differ."""
        if not (url.lower().startswith("http") and (found := endpoint(url))):
            raise ActionFailed("It is not a web address that starts with http:// or https://.")
        site = site_of(url)
        if not self.allows(url):
            raise ActionFailed(f"{site} is not among the allowed hosts.")
        try:
            addresses = await self.resolve(found[0])
        except OSError:
            raise ActionFailed(f"The name {found[0]} could not be found.") from None
        nearby = own_networks()
        if not (covered(url, self.private) or all(is_public(address, nearby) for address in addresses)):
            raise ActionFailed(
                f"{site} is on the user's own network, which is read only where they name it with --private-host. "
                "Do not look for another way to it."
            )
        return addresses
