"""Settings' screens."""

from collections.abc import Callable
from functools import partial
from typing import Any

from handeye.sandbox import dates
from handeye.sandbox.apps.settings import data
from handeye.sandbox.apps.settings.data import PERMISSIONS, InstalledApp, WifiNetwork, app, setting
from handeye.sandbox.apps.settings.pages import ENTRIES, PAGES, ROOT, TRAILS, Option, Page
from handeye.sandbox.ui.kit import avatar, box, button, empty, heading, icon, line, pair, row, text
from handeye.sandbox.ui.node import Child, Handler, Node
from handeye.sandbox.ui.ui import UI, Invalid


@app.screen
def main(ui: UI) -> Node:
    t = ui.t
    search = ui.search(t("Search settings", "搜索设置项"))
    network = setting(ui.world, data.NETWORK).value if setting(ui.world, data.WIFI).value else t("Off", "已关闭")
    first, *later = special = [
        _opening(t("Wi-Fi", "WLAN"), str(network), "wifi", ui.to(wifi)),
        _opening(t("Apps", "应用管理"), t("Permissions, uninstall", "权限、卸载"), "layout-grid", ui.to(apps)),
        _opening(t("Privacy", "隐私"), t("Permission manager", "权限管理"), "shield", ui.to(privacy)),
        _opening(t("About", "关于本机"), t("Device name, serial number", "设备名称、序列号"), "info", ui.to(about)),
    ]
    body: Child = [first, [_entry(ui, entry) for entry in ROOT.entries], later]
    if query := ui["search"].strip().casefold():
        found = [node for node in special if query in node.text().casefold()]
        found += [_result(ui, entry) for entry in ENTRIES.values() if query in t(*entry.names).casefold()]
        body = found or empty("search", t("No results", "没有结果"))
    return ui.page(app.named(ui.world), body, header=search)


@app.screen
def section(ui: UI, name: str) -> Node:
    return ui.page(ui.t(*PAGES[name].names), [_entry(ui, entry) for entry in PAGES[name].entries])


@app.screen
def wifi(ui: UI) -> Node:
    t, world = ui.t, ui.world
    power, current = setting(world, data.WIFI), setting(world, data.NETWORK)

    def join(network: WifiNetwork) -> None:
        if network.password and not network.saved and ui["password"] != network.password:
            raise Invalid("password", t("Wrong password", "密码错误"))
        world.update(network, saved=True)
        world.update(current, value=network.name)

    def entry(network: WifiNetwork) -> Node:
        on: Handler = ui.to(saved_network, id=network.id)
        if not network.saved:
            password = partial(ui.field, "password", t("Password", "密码"), secret=True, enter="Connect")
            warning = partial(text, t("This network is open.", "此网络未加密。"), "dim")
            body: Callable[[], Node] = password if network.password else warning
            on = ui.dialog(network.name, body, t("Connect", "连接"), partial(join, network))
        state = t("Connected", "已连接") if network.name == current.value else t("Saved", "已保存") * network.saved
        lock = bool(network.password) and icon("lock", "dim small")
        return row(
            network.name, state, on=on, key=network, lead=icon("wifi" if network.strong else "wifi-high"), trail=lock
        )

    networks = sorted(world[WifiNetwork], key=lambda network: network.name)
    listing: Child = [
        heading(t("Saved networks", "已保存的网络")),
        [entry(network) for network in networks if network.saved],
        heading(t("Available networks", "可用网络")),
        [entry(network) for network in networks if not network.saved],
    ]
    switch = ui.switch(
        "power", t("Use Wi-Fi", "使用 WLAN"), bool(power.value), lambda on: world.update(power, value=on)
    )
    return ui.page(t("Wi-Fi", "WLAN"), switch, bool(power.value) and listing)


@app.screen
def saved_network(ui: UI, id: int) -> Node:
    t, world = ui.t, ui.world
    network, current = world[WifiNetwork][id], setting(world, data.NETWORK)
    connected = current.value == network.name

    def forget() -> None:
        world.update(network, saved=False)
        world.update(current, value="" if connected else current.value)
        ui.back()

    verb = t("Forget", "删除网络")
    switching = partial(world.update, current, value="" if connected else network.name)
    return ui.page(
        network.name,
        pair(t("Status", "状态"), t("Connected", "已连接") if connected else t("Saved", "已保存")),
        pair(t("Signal", "信号强度"), t("Excellent", "强") if network.strong else t("Fair", "一般")),
        pair(t("Security", "安全性"), "WPA2" if network.password else t("None", "无")),
        line(
            button(verb, ui.confirm(t(f"Forget {network.name}?", f"删除网络“{network.name}”？"), verb, forget), "wide"),
            button(t("Disconnect", "断开") if connected else t("Connect", "连接"), switching, "primary wide"),
        ),
        css="pad",
    )


@app.screen
def apps(ui: UI) -> Node:
    t = ui.t
    orders = [t("Name", "名称"), t("Size", "大小"), t("Last used", "最近使用")]
    header = [ui.search(t("Search apps", "搜索应用")), ui.tabs("order", orders, css="chips")]
    keys: dict[str, Callable[[InstalledApp], Any]] = {
        "Name": lambda each: each.name,
        "Size": lambda each: -each.megabytes,
        "Last used": lambda each: -each.used.toordinal(),
    }

    def entry(each: InstalledApp) -> Node:
        used = dates.short(ui.world, each.used)
        detail = f"{each.megabytes} MB · {t(f'Used {used}', f'{used}使用过')}"
        kind = each.built_in and t("Built in", "系统应用")
        return row(each.name, detail, on=ui.to(app_info, id=each.id), key=each, lead=avatar(each.name), trail=kind)

    ordered = sorted(ui.world[InstalledApp], key=keys[ui["order"]])
    found = [entry(each) for each in ordered if ui["search"].strip().casefold() in each.name.casefold()]
    return ui.page(t("Apps", "应用管理"), found or empty("search", t("No apps", "没有应用")), header=header)


@app.screen
def app_info(ui: UI, id: int) -> Node:
    t, world, shown = ui.t, ui.world, ui.world[InstalledApp][id]
    verb, question = t("Uninstall", "卸载"), t(f"Uninstall {shown.name}?", f"卸载“{shown.name}”？")
    removal = ui.confirm(question, verb, partial(world.remove, shown), t("Its data is deleted.", "应用数据将被删除。"))
    allowed = t(", ", "、").join(t(*names) for name, names in PERMISSIONS.items() if name in shown.allowed)
    why = shown.built_in and text(t("Built-in apps cannot be uninstalled", "系统应用无法卸载"), "small dim", "why")
    top = avatar(shown.name, "big"), text(shown.name, "big"), button(verb, None if shown.built_in else removal), why
    return ui.page(
        t("App info", "应用信息"),
        box(top, css="stack middle pad"),
        ui.switch(
            "notifies",
            t("Allow notifications", "允许通知"),
            shown.notifies,
            lambda on: world.update(shown, notifies=on),
        ),
        row(
            t("Permissions", "权限"),
            allowed or t("None", "无"),
            on=ui.to(permissions, id=id),
            trail=icon("chevron-right", "dim"),
        ),
        pair(t("Storage", "存储占用"), f"{shown.megabytes} MB"),
        pair(t("Last used", "最近使用"), dates.long(world, shown.used)),
    )


@app.screen
def permissions(ui: UI, id: int) -> Node:
    shown = ui.world[InstalledApp][id]
    switches = [_permit(ui, name, ui.t(*names), shown, name) for name, names in PERMISSIONS.items()]
    return ui.page(ui.t("App permissions", "应用权限"), row(shown.name, lead=avatar(shown.name), css="bold"), switches)


@app.screen
def privacy(ui: UI) -> Node:
    icons = {"microphone": "mic", "location": "map-pin", "contacts": "contact-round", "photos": "image"}

    def entry(name: str) -> Node:
        count = sum(name in each.allowed for each in ui.world[InstalledApp])
        detail = ui.t(f"Apps allowed: {count}", f"已允许 {count} 个应用")
        return _opening(ui.t(*PERMISSIONS[name]), detail, icons.get(name, name), ui.to(permission, name=name))

    return ui.page(ui.t("Privacy", "隐私"), heading(ui.t("Permission manager", "权限管理")), map(entry, PERMISSIONS))


@app.screen
def permission(ui: UI, name: str) -> Node:
    installed = sorted(ui.world[InstalledApp], key=lambda each: each.name)
    return ui.page(
        ui.t(*PERMISSIONS[name]), [_permit(ui, f"app {each.id}", each.name, each, name) for each in installed]
    )


@app.screen
def about(ui: UI) -> Node:
    t, name = ui.t, setting(ui.world, data.DEVICE_NAME)
    label = t("Device name", "设备名称")
    renaming = ui.dialog(
        label,
        lambda: ui.field("name", t("Name", "名称"), str(name.value), enter="Save"),
        t("Save", "保存"),
        lambda: ui.world.update(name, value=ui.required("name")),
    )
    return ui.page(
        t("About", "关于本机"),
        row(label, str(name.value), on=renaming, trail=icon("pencil", "dim")),
        pair(t("Model", "型号"), "LM-1204"),
        pair(t("System version", "系统版本"), "14.2.1"),
        pair(t("Serial number", "序列号"), str(setting(ui.world, data.SERIAL).value)),
    )


def _opening(title: str, detail: str, icon_name: str, on: Handler) -> Node:
    return row(title, detail, on=on, lead=box(icon(icon_name), css="tile"), trail=icon("chevron-right", "dim"))


def _entry(ui: UI, entry: Page | Option) -> Node:
    name, label = entry.names[0], ui.t(*entry.names)
    if isinstance(entry, Page):
        inside = ui.t(", ", "、").join(ui.t(*each.names) for each in entry.entries[:3])
        return _opening(label, inside, entry.icon, ui.to(section, name=name))
    stored, control = setting(ui.world, name), f"option {name}"

    def change(value: Any) -> None:
        ui.world.update(stored, value=value)

    if entry.steps:
        return ui.slider(control, label, int(stored.value), entry.steps, change, "%")
    if entry.choices:
        return ui.choice(control, label, [ui.t(*names) for names in entry.choices], stored.value, change)
    return ui.switch(control, label, bool(stored.value), change)


def _result(ui: UI, entry: Page | Option) -> Node:
    trail = TRAILS[entry.names[0]]
    page = entry if isinstance(entry, Page) else trail[-1]
    where = " › ".join(ui.t(*each.names) for each in trail)
    return _opening(ui.t(*entry.names), where, page.icon, ui.to(section, name=page.names[0]))


def _permit(ui: UI, control: str, label: str, installed: InstalledApp, name: str) -> Node:
    def flip(_: bool) -> None:
        ui.world.update(installed, allowed=installed.allowed ^ {name})

    return ui.switch(control, label, name in installed.allowed, flip)
