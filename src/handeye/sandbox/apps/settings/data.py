"""Settings' records, and what a new world holds. The phone and the desktop keep theirs in step."""

import random
from datetime import date, timedelta

from handeye.sandbox.app import App
from handeye.sandbox.apps.settings.pages import OPTIONS
from handeye.sandbox.interface import Value
from handeye.sandbox.pools import pairs
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-settings .content > .toggle { min-height: 54px; }
.app-settings .tile { width: 2.6em; height: 2.6em; border-radius: 50%; background: var(--soft); display: grid; }
.app-settings .tile { place-items: center; flex: none; color: var(--accent); }
.app-settings .avatar { border-radius: 24%; }
"""
app = App("settings", ("Settings", "设置"), "settings", hue=205, devices=("phone", "desktop"), css=CSS)

WIFI, NETWORK, DEVICE_NAME, SERIAL = "Wi-Fi", "Network", "Device name", "Serial number"
PERMISSIONS = {
    "camera": ("Camera", "相机"),
    "microphone": ("Microphone", "麦克风"),
    "location": ("Location", "位置信息"),
    "contacts": ("Contacts", "通讯录"),
    "photos": ("Photos", "照片"),
}
_BRANDS = pairs("""
Pixelo = 像素兔 | Snapkin = 咔嚓猫 | Tunewell = 悦听鲸 | Wavelo = 浪花音 | Runbit = 跑跑鹿 | Fitnook = 轻练角
Mapling = 小途雁 | Roamly = 漫行龟 | Quizzo = 答题狐 | Lexibee = 单词蜂 | Cookaroo = 袋鼠厨 | Brewly = 慢煮熊
""")
_EDITIONS = [("", ""), (" Lite", "极速版"), (" Kids", "儿童版")]
_BUILT_IN = pairs("System Launcher = 系统桌面 | Print Service = 打印服务 | Device Care = 设备管家 | Updater = 更新服务")
_NETWORKS = ("Maple", "Willow", "Harbor", "Summit", "Lantern", "Meadow", "Copper", "Juniper")


@record
class Setting(Record):
    name: str
    value: Value


@record
class WifiNetwork(Record):
    name: str
    password: str  # none, if it is open
    strong: bool
    saved: bool = False


@record
class InstalledApp(Record):
    name: str
    megabytes: int
    used: date
    allowed: frozenset[str]
    notifies: bool = True
    built_in: bool = False


def setting(world: World, name: str) -> Setting:
    return world[Setting].first(name=name)


@app.seed(Setting, WifiNetwork, InstalledApp)
def seed(world: World, rng: random.Random) -> None:
    for name, option in OPTIONS.items():
        values: list[Value] = [*(option.steps or ()), *(english for english, _ in option.choices)] or [False, True]
        world.add(Setting(name=name, value=rng.choice(values)))
    home, *others = rng.sample(world.words(_NETWORKS), 4)
    for name in (home, *others):
        for suffix in ("", "-5G", "-Guest"):
            password = "" if suffix == "-Guest" else f"{rng.choice(_NETWORKS).lower()}{rng.randrange(1000, 10_000)}"
            saved = name == home and bool(password)
            world.add(WifiNetwork(name=name + suffix, password=password, strong=rng.random() < 0.6, saved=saved))
    serial = f"HX{rng.randrange(10**7, 10**8)}"
    fixed: dict[str, Value] = {WIFI: True, NETWORK: home, DEVICE_NAME: "Lumo 12", SERIAL: serial}
    for name, value in fixed.items():
        world.add(Setting(name=name, value=value))
    built_in = [str(world.t(*names)) for names in world.words(_BUILT_IN)]
    added = [world.t(*brand) + world.t(*edition) for brand in world.words(_BRANDS) for edition in _EDITIONS]
    sizes = rng.sample(range(20, 980), len(built_in + added))
    for name, size in zip(built_in + added, sizes, strict=True):
        used = world.now.date() - timedelta(rng.randrange(120))
        allowed = frozenset(each for each in PERMISSIONS if rng.random() < 0.25)
        world.add(InstalledApp(name=name, megabytes=size, used=used, allowed=allowed, built_in=name in built_in))
