"""Routes each task to a healthy combination of machine, apps, account, network and display that nobody else has."""

import asyncio
import contextlib
import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import filelock

from handeye.core.errors import DeviceError
from handeye.core.locks import acquire
from handeye.core.suites import Needs, Place
from handeye.fleet.health import Health
from handeye.fleet.inventory import Account, Machine, Part

POLL_SECONDS = 0.5  # for what other commands let go of or repair

log = logging.getLogger(__name__)


class NothingHealthy(DeviceError):
    """Nothing healthy is left that could serve a task."""


class InUse(DeviceError):
    """Another command has the machine."""


@dataclass(frozen=True, eq=False)
class Offer:
    """One way to meet a task's needs."""

    needs: Needs
    machine: Machine
    account: Account | None = None
    virtual: bool = False

    @property
    def place(self) -> Place:
        return self.machine.place(self.account, virtual=self.virtual)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """The device first."""
        part = self.machine.part
        return (
            part(),
            *([part("display")] if self.virtual else []),
            *([part("network", self.needs.network)] if self.needs.network else []),
            *(part("app", app) for app in self.needs.apps),
            *([self.account.part] if self.account else []),
        )

    @property
    def locks(self) -> list[str]:
        return [self.machine.identity, *([str(self.account.part)] if self.account else [])]


@dataclass(eq=False)
class _Waiter:
    needs: Needs
    avoid: frozenset[Part]
    granted: asyncio.Future[Offer]
    fitting: Sequence[Offer] = ()
    chosen_under: set[Part] | None = None  # the quarantines when `fitting` was worked out


class Leases:
    def __init__(self, machines: Sequence[Machine], health: Health) -> None:
        self._machines = machines
        self._health = health
        self._offers: dict[Needs, list[Offer]] = {}
        self._held: defaultdict[str, list[Offer]] = defaultdict(list)  # by machine
        self._accounts: set[Part] = set()
        self._waiters: list[_Waiter] = []
        self._locks = _Locks(health)
        self._next: asyncio.Handle | None = None

    def offers(self, needs: Needs) -> list[Offer]:
        """All that could serve, whatever their health."""
        if needs not in self._offers:
            self._offers[needs] = [offer for machine in self._machines for offer in _offers(needs, machine)]
        return self._offers[needs]

    async def take(self, needs: Needs, avoid: frozenset[Part] = frozenset()) -> Offer:
        """Waits its turn for an offer that has as little of `avoid` as any. Raises `NothingHealthy`."""
        self._waiters.append(waiter := _Waiter(needs, avoid, asyncio.get_running_loop().create_future()))
        self.dispatch()
        try:
            return await waiter.granted
        except asyncio.CancelledError:
            if not (waiter.granted.cancelled() or waiter.granted.exception()):
                self.give_back(waiter.granted.result())
            raise

    def give_back(self, offer: Offer) -> None:
        self._held[offer.machine.name].remove(offer)
        self._accounts.difference_update(offer.parts)
        self._locks.release(offer.locks)
        self.dispatch()

    @contextlib.asynccontextmanager
    async def alone(self, machine: Machine) -> AsyncIterator[None]:
        """For work on a machine that takes no new episodes. Raises `InUse`."""
        while self._held[machine.name]:
            await asyncio.sleep(POLL_SECONDS / 10)
        if not self._locks.acquire([machine.identity]):
            raise InUse("Another command is using it.")
        try:
            yield
        finally:
            self._locks.release([machine.identity])

    def dispatch(self, after: float = 0) -> None:
        """Serve those who wait: once, for all that has changed by then."""
        loop = asyncio.get_running_loop()
        if isinstance(self._next, asyncio.TimerHandle):
            self._next.cancel()
        elif self._next:
            return
        self._next = loop.call_later(after, self._serve) if after else loop.call_soon(self._serve)

    def _serve(self) -> None:
        """In the order in which they came."""
        self._next = None
        self._waiters = [waiter for waiter in self._waiters if not waiter.granted.done()]
        refused: set[tuple[Needs, frozenset[Part]]] = set()
        draining: set[str] = set()
        try:
            quarantined = self._health.quarantined() if self._waiters else {}
            for waiter in self._waiters:
                if (wish := (waiter.needs, waiter.avoid)) in refused:
                    continue
                if waiter.chosen_under != quarantined.keys():
                    healthy = [each for each in self.offers(waiter.needs) if quarantined.keys().isdisjoint(each.parts)]
                    waiter.fitting, waiter.chosen_under = _fittest(healthy, waiter.avoid), set(quarantined)
                fitting = [offer for offer in waiter.fitting if offer.machine.name not in draining]
                if not waiter.fitting:
                    part = next(part for part in self.offers(waiter.needs)[0].parts if part in quarantined)
                    cause = f"All that could serve this task is in quarantine, such as {part}"
                    waiter.granted.set_exception(NothingHealthy(f"{cause}: {quarantined[part].reason}"))
                elif offer := self._hold_one(fitting):
                    waiter.granted.set_result(offer)
                else:
                    refused.add(wish)
                    # Or tasks that share a phone would keep one that needs all of it waiting for ever.
                    if shared := [each for each in fitting if not each.virtual and self._is_shared(each.machine)]:
                        draining.add(min(shared, key=self._load).machine.name)
        except Exception as error:  # such as a full disk, which would otherwise leave them all waiting
            for waiter in (waiter for waiter in self._waiters if not waiter.granted.done()):
                waiter.granted.set_exception(error)
        if refused:
            self.dispatch(POLL_SECONDS)

    def _hold_one(self, offers: Sequence[Offer]) -> Offer | None:
        for offer in sorted(filter(self._is_free, offers), key=self._load):
            if self._locks.acquire(offer.locks):
                self._held[offer.machine.name].append(offer)
                self._accounts.update([offer.account.part] if offer.account else [])
                return offer
        return None

    def _is_free(self, offer: Offer) -> bool:
        held = self._held[offer.machine.name]
        if len(held) >= (offer.machine.displays if offer.virtual else offer.machine.slots):
            return False
        if (held and held[0].virtual != offer.virtual) or (offer.account and offer.account.part in self._accounts):
            return False
        # An app is on one display at a time.
        return not offer.virtual or not any(app in other.needs.apps for other in held for app in offer.needs.apps)

    def _is_shared(self, machine: Machine) -> bool:
        return any(offer.virtual for offer in self._held[machine.name])

    def _load(self, offer: Offer) -> int:
        return len(self._held[offer.machine.name])


def _offers(needs: Needs, machine: Machine) -> Iterator[Offer]:
    has_apps = machine.apps is None or set(needs.apps) <= set(machine.apps)
    if machine.kind == needs.kind and has_apps and needs.network in ("", *machine.networks):
        accounts = [account for account in machine.accounts if account.service == needs.account]
        for account in accounts if needs.account else [None]:
            if needs.shares and machine.displays:
                yield Offer(needs, machine, account, virtual=True)
            yield Offer(needs, machine, account)


def _fittest(offers: Sequence[Offer], avoid: frozenset[Part]) -> Sequence[Offer]:
    """A task takes a whole phone only if it cannot have a display on it."""
    with_displays = {offer.machine.name for offer in offers if offer.virtual}
    offers = [offer for offer in offers if offer.virtual or offer.machine.name not in with_displays]
    if not (avoid and offers):
        return offers
    least = min(len(avoid.intersection(offer.parts)) for offer in offers)
    return [offer for offer in offers if len(avoid.intersection(offer.parts)) == least]


class _Locks:
    """Keep this user's other commands away. This one may hold a lock several times over."""

    def __init__(self, health: Health) -> None:
        self._folder = health.folder
        self._locks: dict[str, filelock.BaseFileLock] = {}
        self._refusals: Counter[str] = Counter()

    def acquire(self, names: Sequence[str]) -> bool:
        for index, name in enumerate(names):
            if name not in self._locks:
                path = self._folder / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.lock"
                self._locks[name] = filelock.FileLock(path, thread_local=False)
            try:
                acquire(self._locks[name])
            except filelock.Timeout:
                self.release(names[:index])
                self._refusals[name] += 1
                if self._refusals[name] == 1:
                    log.info("Another command is using %s.", name)
                return False
        return True

    def release(self, names: Sequence[str]) -> None:
        for name in names:
            self._locks[name].release()
