"""Host rules, for the allow-list, secrets and grants.

`shop.test` covers that host and its `www.`; `*.shop.test` also covers every subdomain; `shop.test:8443` one port.
"""

import contextlib
import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_AMBIGUOUS = re.compile("[ßς\u200c\u200d]")  # Python and browsers turn these into different hosts


def endpoint(url: str) -> tuple[str, int] | None:
    """The host and port that a browser would contact for a URL, or None if it is not a web address."""
    try:
        # Browsers read a backslash as a slash, so http://evil.test\@shop.test is evil.test.
        parts = urlsplit(url.replace("\\", "/"))
        host = (parts.hostname or "").rstrip(".")
        if parts.scheme not in _DEFAULT_PORTS or not host or _AMBIGUOUS.search(host):
            return None
        return host.encode("idna").decode(), parts.port or _DEFAULT_PORTS[parts.scheme]
    except ValueError:
        return None


def host_of(url: str) -> str:
    return (endpoint(url) or ("",))[0]


def site_of(url: str) -> str:
    """A URL's host, and its port if that is unusual, written as a rule. Empty if it is not a web address."""
    host, port = endpoint(url) or ("", 80)
    return (f"[{host}]" if ":" in host else host) + ("" if port in (80, 443) else f":{port}")


def is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def is_this_machine(url: str) -> bool:
    """What is meant for it must take no proxy."""
    if not is_address(host := host_of(url)):
        return host == "localhost"
    address = ipaddress.ip_address(host)
    return address.is_loopback or address.is_unspecified


@dataclass(frozen=True)
class HostRule:
    host: str
    subdomains: bool = False
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a rule. A pasted URL stands for its host."""
        authority = re.split(r"[/?#\\]", re.sub(r"^\w+://", "", text.strip()))[0]
        bare = authority.removeprefix("*.")
        found = endpoint(f"http://{bare}")
        if not found or "@" in bare or not (is_address(found[0]) or re.fullmatch(r"[\w-]+(\.[\w-]+)*", found[0])):
            raise ValueError(f"{text!r} is not a host; write it as shop.example, *.shop.example or localhost:3000")
        return cls(found[0], bare != authority, found[1] if re.search(r":\d+$", bare) else None)

    @property
    def names(self) -> tuple[str, ...]:
        """The host names covered, with `*` as a wildcard."""
        if is_address(self.host):
            return (self.host,)
        if self.subdomains:
            return self.host, f"*.{self.host}"
        site = self.host.removeprefix("www.")
        return site, f"www.{site}"

    def covers(self, url: str) -> bool:
        found = endpoint(url)
        if found is None or self.port not in (None, found[1]):
            return False
        return any(found[0].endswith(name[1:]) if name[0] == "*" else found[0] == name for name in self.names)


def covered(url: str, rules: Iterable[str]) -> bool:
    """A rule that is no host, such as the name of a secret's app, covers no address."""
    for rule in rules:
        with contextlib.suppress(ValueError):
            if HostRule.parse(rule).covers(url):
                return True
    return False


def _checked(text: str) -> str:
    HostRule.parse(text)
    return text.strip()


Host = Annotated[str, AfterValidator(_checked)]
