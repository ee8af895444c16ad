"""The machines that tasks can lease: those of an inventory file, and those that a suite brings."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, JsonValue, ValidationError, model_validator

from handeye.assembly.settings import user_path
from handeye.core.base import Frozen, explain
from handeye.core.errors import SetupError
from handeye.core.files import data_folder
from handeye.core.reading import read_toml, respelled
from handeye.core.suites import Place, Suite

Name = Annotated[str, Field(pattern=r"\S")]
PartKind = Literal["app", "account", "network", "display", "device"]  # the narrowest first


class Part(NamedTuple):
    """Something that has a health of its own."""

    owner: str  # a machine's label, or an account's service
    kind: PartKind
    name: str = ""

    def __str__(self) -> str:
        return self.owner if self.kind == "device" else " ".join(filter(None, [self.kind, self.name, "of", self.owner]))


class Account(Frozen):
    """One episode has it at a time, even if several machines list it."""

    service: Name  # matched with `Needs.account`
    name: Name
    values: dict[str, JsonValue] = {}  # noqa: RUF012 - laid over the machine's in `Place.values`

    @property
    def part(self) -> Part:
        return Part(self.service, "account", self.name)


class Machine(Frozen):
    name: Name
    kind: Name  # matched with `Needs.kind`
    device: str = ""  # as for --device
    address: str = ""  # of its server or site
    values: dict[str, JsonValue] = {}  # noqa: RUF012 - for the suite and the commands
    apps: tuple[Name, ...] | None = None  # None: whichever a task needs
    accounts: tuple[Account, ...] = ()
    networks: tuple[Name, ...] = ()
    slots: int = Field(1, ge=1, le=10_000)  # episodes at a time, as on a site with an account for each
    displays: int = Field(0, ge=0, le=100)  # virtual ones, for tasks that can share it
    resource: str = ""  # on Ray: the resource that stands for it on the node that it is plugged into
    lease_seconds: float = Field(1800, gt=0)  # without a sign of life; the model's time does not count

    # Commands for the system's shell.
    start: str = ""  # when it fails its check
    restore: str = ""  # before each episode that has it alone
    stop: str = ""  # before `start`, and at the end of the job that started it
    check: str = ""
    check_app: str = ""
    check_account: str = ""
    check_network: str = ""
    timeout: float = Field(600, gt=0)  # seconds, for each command and for coming up
    folder: Path | None = None  # where they run; by default the inventory's

    @model_validator(mode="after")
    def _goes_together(self) -> Self:
        if self.start and not self.check:
            raise ValueError("start needs check, which tells whether the machine is running")
        if self.slots > 1 and (self.restore or self.displays):
            raise ValueError("a machine with several slots can have neither restore nor displays")
        if self.device.startswith("android:virtual"):
            raise ValueError("name the phone as android:SERIAL, and give it displays")
        return self

    @property
    def is_phone(self) -> bool:
        return self.device.partition(":")[0] == "android"

    @property
    def identity(self) -> str:
        """What two inventories have in common when they mean the same machine."""
        is_one_of_a_kind = self.is_phone or self.device == "desktop"
        where = self.device if is_one_of_a_kind else self.address.rstrip("/") or self.name
        return f"{where} on {self.resource}" if self.resource else where

    @property
    def label(self) -> str:
        return self.identity if self.identity.partition(" on ")[0] == self.name else f"{self.name} ({self.identity})"

    def part(self, kind: PartKind = "device", name: str = "") -> Part:
        return Part(self.label, kind, name)

    def place(self, account: Account | None = None, *, virtual: bool = False) -> Place:
        return Place(
            machine=self.name,
            device=self.device.replace("android", "android:virtual", 1) if virtual and self.is_phone else self.device,
            address=self.address,
            virtual_display=virtual,
            account=account.name if account else "",
            values=self.values | (account.values if account else {}),
        )


def default_inventory() -> Path:
    return data_folder() / "inventory.toml"


def machines_of(inventory: str | Path | None, suite: Suite | None = None) -> list[Machine]:
    """Those of the file, which is the default one unless named, and the suite's own of any other kind.

    A machine that takes the place of the suite's own has their accounts, unless it lists some.
    """
    path = user_path(inventory) if inventory else default_inventory()
    machines = read_inventory(path) if inventory or path.exists() else []
    brought = [_machine(entry, "the suite") for entry in (suite.machines() if suite else ())]
    listed = {machine.kind for machine in machines}
    accounts = {machine.kind: machine.accounts for machine in brought}
    machines = [each.model_copy(update={"accounts": each.accounts or accounts.get(each.kind, ())}) for each in machines]
    machines += [machine for machine in brought if machine.kind not in listed]
    for what, names in {
        "are named": [machine.name for machine in machines],
        "are the phone": [machine.identity for machine in machines if machine.is_phone],
    }.items():
        for name, count in Counter(names).items():
            if count > 1:
                raise SetupError(f"{count} machines {what} {name}.")
    return machines


def read_inventory(path: Path) -> list[Machine]:
    """`[defaults]` holds what each `[[machine]]` has unless it says otherwise."""
    table = respelled(read_toml(path), path)
    if table.pop("format", 1) != 1:
        raise SetupError(f"{path} has a format that this handeye cannot read. It reads format = 1.")
    defaults, entries = table.pop("defaults", {}), table.pop("machine", [])
    is_well_formed = isinstance(entries, list) and all(isinstance(each, dict) for each in [defaults, *entries])
    if table or not is_well_formed:
        found = f", not {', '.join(table)}" if table else ""
        raise SetupError(f"{path} must hold a [[machine]] for each machine, and may hold one [defaults]{found}.")
    machines = [_machine(respelled(defaults, path) | respelled(entry, path), str(path)) for entry in entries]
    home = path.resolve().parent
    return [machine.model_copy(update={"folder": home / user_path(machine.folder or "")}) for machine in machines]


def _machine(entry: Mapping[str, Any], source: str) -> Machine:
    try:
        return Machine.model_validate(dict(entry))
    except ValidationError as error:
        name = entry.get("name", "without a name")
        raise SetupError(f"The machine {name} in {source} is wrong: {explain(error)}") from None
