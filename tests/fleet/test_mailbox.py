"""The mailbox without Ray, whose calls may overtake each other. `on_ray.py` has the real thing."""

import asyncio
import random
from types import SimpleNamespace

from handeye.fleet.calls import Peer
from handeye.fleet.mailbox import INLINE_BYTES, Link, Mailbox


async def test_calls_arrive_in_order_and_share_few_small_messages():
    mailbox, rng, replies, heard = Mailbox(), random.Random(0), [], []

    def remotely(method):
        async def call(parcel):
            await asyncio.sleep(0 if method == mailbox.put else rng.random() / 100)
            replies.append(reply := await method(parcel))
            return reply

        return SimpleNamespace(remote=call)

    async def play(number):
        heard.append(number)
        return f"{number} " * 20_000

    async def caller(first):
        for number in range(first, 80, 8):
            sent.append(number)
            assert (await driver.call("play", number)).startswith(f"{number} ")

    link, sent = Link(SimpleNamespace(put=remotely(mailbox.put), exchange=remotely(mailbox.exchange)), OSError), []
    async with Peer(mailbox, {"play": play}), Peer(link, {}) as driver:
        await asyncio.gather(*map(caller, range(8)))
    assert heard == sent
    assert len(replies) < 40
    assert max(len(reply or b"") for reply in replies) < INLINE_BYTES + 100
