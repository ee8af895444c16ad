"""Holds a whole browser to a list of hosts."""

import contextlib
from collections.abc import Sequence
from typing import Any

from playwright.async_api import Browser, Error

from handeye.core.hosts import HostRule, endpoint


class AllowList:
    def __init__(self, hosts: Sequence[str]) -> None:
        self._rules = [HostRule.parse(host) for host in hosts]
        self.is_set = bool(hosts)

    def allows(self, url: str) -> bool:
        if not self.is_set or url.startswith(("about:", "blob:", "data:", "file:")):
            return True
        return any(rule.covers(url) for rule in self._rules)

    def arguments(self) -> list[str]:
        """Launch flags for the traffic that is no request: web sockets, preconnects, name look-ups and WebRTC."""
        if not self.is_set:
            return []
        kept = []
        for rule in self._rules:
            for name in rule.names:
                host = f"[{name}]" if ":" in name else name
                kept.append(f"MAP {host}:{rule.port} {host}:{rule.port}" if rule.port else f"EXCLUDE {name}")
        return [
            f"--host-resolver-rules={', '.join(kept)}, MAP * ~NOTFOUND",
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        ]

    async def enforce(self, browser: Browser) -> None:
        """Rule on every request of every tab, frame and worker, and on each hop of a redirect."""
        if not self.is_set:
            return
        session = await browser.new_browser_cdp_session()

        async def rule(event: dict[str, Any]) -> None:
            request = {"requestId": event["requestId"]}
            with contextlib.suppress(Error):  # the page may have dropped the request
                if self.allows(event["request"]["url"]):
                    await session.send("Fetch.continueRequest", request)
                else:
                    # An aborted navigation leaves the page that asked for it on screen.
                    await session.send("Fetch.failRequest", request | {"errorReason": "Aborted"})

        session.on("Fetch.requestPaused", rule)
        await session.send("Fetch.enable")


def blocked_notice(url: str) -> str:
    host, port = endpoint(url) or (url[:100], 0)
    where = host if port in (0, 80, 443) else f"{host}:{port}"
    return f"{where} was not loaded: it is not among the allowed hosts."
