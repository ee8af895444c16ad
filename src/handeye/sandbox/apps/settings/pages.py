"""The tree of plain settings. Pages and options are known by their English names, which are unique."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from handeye.sandbox.pools import pairs

Names = tuple[str, str]


@dataclass(frozen=True)
class Option:
    """A switch, unless it has `steps` (a slider) or `choices`."""

    names: Names
    steps: range | None = None
    choices: Sequence[Names] = ()


@dataclass(frozen=True)
class Page:
    names: Names
    icon: str
    entries: Sequence["Page | Option"]


def _page(names: str, icon: str, *entries: Page | Sequence[Option]) -> Page:
    return Page(
        pairs(names)[0], icon, [one for each in entries for one in ([each] if isinstance(each, Page) else each)]
    )


def _switches(labels: str) -> list[Option]:
    return [Option(names) for names in pairs(labels)]


def _sliders(labels: str) -> list[Option]:
    return [Option(names, steps=range(0, 101, 5)) for names in pairs(labels)]


def _choices(labels: str, choices: str) -> list[Option]:
    return [Option(names, choices=pairs(choices)) for names in pairs(labels)]


_WAITS = "30 seconds = 30秒 | 1 minute = 1分钟 | 2 minutes = 2分钟 | 5 minutes = 5分钟 | 10 minutes = 10分钟"
_RATES = "Daily = 每天 | Weekly = 每周 | Monthly = 每月 | Never = 从不"
_TONES = "Marimba = 马林巴 | Droplet = 水滴 | Breeze = 微风 | Bamboo = 竹韵 | Echo = 回声"

ROOT = _page(
    "Settings = 设置",
    "settings",
    _page(
        "Connections = 连接与共享",
        "bluetooth",
        _switches("Bluetooth = 蓝牙 | Bluetooth scanning = 蓝牙扫描 | Nearby sharing = 附近分享"),
        _page(
            "Data usage = 流量管理",
            "chart-pie",
            _switches("Data saver = 省流量模式 | Data warning = 流量提醒"),
            _page(
                "Roaming = 漫游",
                "plane",
                _switches("Domestic data roaming = 国内数据漫游 | International data roaming = 国际数据漫游"),
            ),
        ),
    ),
    _page(
        "Notifications = 通知",
        "bell",
        _switches("Notification dots = 通知圆点 | Notification history = 通知历史记录"),
        _page(
            "Do not disturb = 勿扰模式",
            "moon",
            _switches("Quiet on weekdays = 工作日免打扰 | Quiet at weekends = 周末免打扰"),
            _page(
                "Exceptions = 例外情况",
                "list-checks",
                _switches("""
                Allow calls from favourites = 允许收藏联系人来电 | Allow messages from favourites = 允许收藏联系人消息
                Allow repeated calls = 允许重复来电 | Allow event reminders = 允许日程提醒
                """),
            ),
        ),
    ),
    _page(
        "Sound = 声音与振动",
        "volume-2",
        _sliders("Media volume = 媒体音量 | Call volume = 通话音量 | Ring volume = 铃声音量 | Alarm volume = 闹钟音量"),
        _choices("Ringtone = 来电铃声 | Notification sound = 通知铃声", _TONES),
        _page(
            "Vibration = 振动",
            "vibrate",
            _switches("Vibrate for calls = 来电时振动 | Vibrate for messages = 收到消息时振动"),
            _sliders("Ring vibration strength = 来电振动强度 | Touch vibration strength = 触摸振动强度"),
        ),
        _page(
            "System sounds = 系统提示音",
            "music",
            _switches("Screen lock sound = 锁屏提示音 | Screenshot sound = 截屏提示音 | Charging sound = 充电提示音"),
        ),
    ),
    _page(
        "Display = 显示",
        "sun",
        _sliders("Brightness = 亮度"),
        _switches("Adaptive brightness = 自动调节亮度 | Adaptive colour = 自动调节色彩"),
        _choices("Screen timeout = 自动息屏", _WAITS),
        _page(
            "Eye comfort = 护眼模式",
            "eye",
            _switches("Night light at sunset = 日落后开启夜间光 | Night light at bedtime = 就寝时开启夜间光"),
            _sliders("Night light warmth = 夜间光色温"),
        ),
    ),
    _page(
        "Battery = 电池",
        "battery-medium",
        _switches("Battery saver = 省电模式 | Adaptive battery = 自适应电池"),
        _page(
            "Charging = 充电",
            "plug-zap",
            _switches("Fast charging = 快速充电 | Fast wireless charging = 快速无线充电"),
        ),
    ),
    _page(
        "Security = 安全",
        "lock",
        _choices("Lock after screen timeout = 息屏后自动锁定", _WAITS),
        _page(
            "Lock screen = 锁屏",
            "lock-keyhole",
            _switches("Weather on lock screen = 锁屏显示天气 | Previews on lock screen = 锁屏显示通知预览"),
        ),
    ),
    _page(
        "System = 系统",
        "cog",
        _page(
            "Language and input = 语言与输入",
            "languages",
            _page(
                "Keyboard = 键盘",
                "keyboard",
                _sliders("Key press volume = 按键音量"),
                _page(
                    "Text correction = 文字更正",
                    "spell-check",
                    _switches("""
                    Auto-correction = 自动更正 | Auto-capitalisation = 自动大写
                    Suggest contact names = 联想联系人姓名 | Suggest emoji = 联想表情符号
                    """),
                ),
            ),
        ),
        _page(
            "Backup = 备份",
            "cloud-upload",
            _switches("Back up photos = 备份照片 | Back up videos = 备份视频"),
            _choices("Backup frequency = 备份频率", _RATES),
        ),
        _page(
            "Updates = 系统更新",
            "refresh-cw",
            _switches("Download updates automatically = 自动下载更新 | Install updates overnight = 夜间自动安装更新"),
            _choices("Check for updates = 检查更新频率", _RATES),
        ),
    ),
)


def _walk(trail: tuple[Page, ...]) -> Iterator[tuple[Page | Option, tuple[Page, ...]]]:
    for entry in trail[-1].entries:
        yield entry, trail[1:]
        if isinstance(entry, Page):
            yield from _walk((*trail, entry))


ENTRIES = {entry.names[0]: entry for entry, _ in _walk((ROOT,))}
TRAILS = {entry.names[0]: trail for entry, trail in _walk((ROOT,))}  # the pages above each, without the root
PAGES = {name: entry for name, entry in ENTRIES.items() if isinstance(entry, Page)}
OPTIONS = {name: entry for name, entry in ENTRIES.items() if isinstance(entry, Option)}
