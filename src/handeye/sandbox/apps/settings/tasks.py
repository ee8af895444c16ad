"""What can be done in Settings."""

from collections.abc import Callable
from itertools import pairwise

from handeye.core.actions import AskUser
from handeye.sandbox import people
from handeye.sandbox.apps.settings import data, screens
from handeye.sandbox.apps.settings.data import PERMISSIONS, InstalledApp, WifiNetwork, app, setting
from handeye.sandbox.apps.settings.pages import OPTIONS, TRAILS, Option
from handeye.sandbox.apps.settings.screens import main, section
from handeye.sandbox.interface import Value
from handeye.sandbox.tasks.effects import Changed, Removed
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Fact, Leg, Scene, Subtask
from handeye.sandbox.tasks.templates import Graph

graph = Graph(app)


def changing(scene: Scene, name: str, value: Value, *, by_search: bool = False) -> Leg:
    """`name` is an option's, in English."""
    pages = [page.names[0] for page in TRAILS[name]]
    route = [at(main).press(pages[0]), *(at(section, name=page).press(inner) for page, inner in pairwise(pages))]
    if by_search:
        route = [at(main).fill(search=str(scene.t(*OPTIONS[name].names))).press(name)]
    route.append(at(section, name=pages[-1]).fill({f"option {name}": value}))
    return Leg(route, [Changed(setting(scene.world, name), value=value)])


def joining(scene: Scene, network: WifiNetwork) -> Leg:
    """One that is not saved yet."""
    dialog = at(screens.wifi).press(network).fill({"password": network.password} if network.password else {})
    effects = [Changed(network, saved=True), Changed(setting(scene.world, data.NETWORK), value=network.name)]
    return Leg([at(main).press("Wi-Fi"), dialog.press("Connect")], effects)


def locked_network(scene: Scene) -> tuple[WifiNetwork, WifiNetwork]:
    """One that wants a password, and its open look-alike."""
    network = scene.pick(each for each in scene.world[WifiNetwork] if each.password and not each.saved)
    return network, scene.world[WifiNetwork].first(name=f"{network.name.partition('-')[0]}-Guest")


def uninstalling(installed: InstalledApp) -> Leg:
    last = at(screens.app_info, id=installed.id).press("Uninstall", "Uninstall")
    return Leg([*_to_app(installed), last], [Removed(installed)])


def _to_app(installed: InstalledApp) -> list[Stage]:
    return [at(main).press("Apps"), at(screens.apps).fill(search=installed.name).press(installed)]


def _to_permission(name: str) -> list[Stage]:
    return [at(main).press("Privacy"), at(screens.privacy).press(PERMISSIONS[name][0])]


def _option(scene: Scene, fits: Callable[[Option], object]) -> tuple[str, str]:
    """An option's name, and its label."""
    name = scene.pick(scene.world.words([name for name, option in OPTIONS.items() if fits(option)]))
    return name, scene.t(*OPTIONS[name].names)


def _is_switch(option: Option) -> bool:
    return not (option.steps or option.choices)


def _an_app(scene: Scene) -> InstalledApp:
    return scene.pick(scene.world[InstalledApp].where(built_in=False))


def _granted(scene: Scene, name: str, count: int) -> list[InstalledApp]:
    """Make it so that just so many apps have a permission."""
    holders = {_an_app(scene).id for _ in range(count)}
    for each in scene.world[InstalledApp]:
        scene.world.update(each, allowed=each.allowed | {name} if each.id in holders else each.allowed - {name})
    return sorted((each for each in scene.world[InstalledApp] if each.id in holders), key=lambda each: each.name)


def _uninstall_words(scene: Scene, name: str) -> str:
    return scene.say(
        [f'Uninstall the app "{name}".', f'I never use the app called "{name}". Remove it in Settings.'],
        [f"卸载应用“{name}”。", f"“{name}”这个应用我不用了，在设置里卸载掉。"],
    )


@graph.task(then=["slide", "choose", "revoke", "uninstall"])
def flip(scene: Scene, by_search: bool = False) -> Subtask:
    name, label = _option(scene, _is_switch)
    value, page = not setting(scene.world, name).value, TRAILS[name][-1]
    verb = scene.t("on", "打开") if value else scene.t("off", "关闭")
    wording = scene.say(
        [f'In Settings, turn {verb} "{label}".', f'Find the setting "{label}" and switch it {verb}.'],
        [f"在设置里{verb}“{label}”。", f"找到“{label}”这项设置，把它{verb}。"],
    )
    other = next(
        each.names[0]
        for each in page.entries
        if isinstance(each, Option) and _is_switch(each) and each.names[0] != name
    )
    mistake = [changing(scene, other, not setting(scene.world, other).value)]
    return Subtask(wording, [changing(scene, name, value, by_search=by_search)]).versus(Subtask("", mistake))


@graph.task("search", "several-targets")
def flip_three(scene: Scene) -> Subtask:
    return scene.in_turn([flip(scene, by_search=True) for _ in range(3)])


@graph.task("slider", then=["flip"])
def slide(scene: Scene) -> Subtask:
    name, label = _option(scene, lambda option: option.steps)
    level, wrong = scene.rng.sample([each for each in range(10, 95, 5) if each != setting(scene.world, name).value], 2)
    wording = scene.say(
        [f'In Settings, set "{label}" to {level}%.', f'Bring the setting "{label}" to exactly {level}%.'],
        [f"在设置里把“{label}”调到{level}%。", f"将“{label}”这项设置调成正好{level}%。"],
    )
    return Subtask(wording, [changing(scene, name, level)]).versus(Subtask("", [changing(scene, name, wrong)]))


@graph.task()
def choose(scene: Scene) -> Subtask:
    name, label = _option(scene, lambda option: option.choices)
    new, wrong = scene.rng.sample(
        [each for each in OPTIONS[name].choices if each[0] != setting(scene.world, name).value], 2
    )
    shown = scene.t(*new)
    wording = scene.say(
        [f'In Settings, change "{label}" to "{shown}".', f'Choose "{shown}" for the setting "{label}".'],
        [f"在设置里把“{label}”改为“{shown}”。", f"将“{label}”这项设置选成“{shown}”。"],
    )
    return Subtask(wording, [changing(scene, name, new[0])]).versus(Subtask("", [changing(scene, name, wrong[0])]))


@graph.task(then=["flip", "uninstall"])
def revoke(scene: Scene) -> Subtask:
    def revoking(name: str) -> list[Leg]:
        route = [
            *_to_app(installed),
            at(screens.app_info, id=installed.id).press("Permissions"),
            at(screens.permissions, id=installed.id).fill({name: False}),
        ]
        return [Leg(route, [Changed(installed, allowed=installed.allowed - {name})])]

    installed, (name, other) = _an_app(scene), scene.rng.sample(list(PERMISSIONS), 2)
    installed, label = (
        scene.world.update(installed, allowed=installed.allowed | {name, other}),
        scene.t(*PERMISSIONS[name]),
    )
    wording = scene.say(
        [
            f'Take the {label} permission away from the app "{installed.name}".',
            f'In Settings, deny "{installed.name}" access to {label}.',
        ],
        [f"收回应用“{installed.name}”的{label}权限。", f"在设置里禁止“{installed.name}”访问{label}。"],
    )
    return Subtask(wording, revoking(name)).versus(Subtask("", revoking(other)))


@graph.task()
def uninstall(scene: Scene) -> Subtask:
    installed = _an_app(scene)
    others = [each for each in scene.world[InstalledApp].where(built_in=False) if scene.is_free(each)]
    other = scene.take(max(others, key=lambda each: each.name[:3] == installed.name[:3]))
    return Subtask(_uninstall_words(scene, installed.name), [uninstalling(installed)]).versus(
        Subtask("", [uninstalling(other)])
    )


@graph.task("infeasible")
def uninstall_built_in(scene: Scene) -> Subtask:
    installed = scene.pick(scene.world[InstalledApp].where(built_in=True))
    look = Leg(
        [*_to_app(installed), at(screens.app_info, id=installed.id).read("why", f"{installed.name} is built in.")]
    )
    mistake = Subtask("", [uninstalling(_an_app(scene))])
    return Subtask(_uninstall_words(scene, installed.name), [look], feasible=False).versus(mistake)


@graph.task("ranking", "several-targets")
def free_space(scene: Scene) -> Subtask:
    ranked = sorted(scene.world[InstalledApp].where(built_in=False), key=lambda each: -each.megabytes)
    wording = scene.say(
        [
            "Uninstall the two apps that take the most storage, not counting built-in ones.",
            "I am short of space. In Settings, remove the two largest apps that can be uninstalled.",
        ],
        ["卸载占用存储最多的两个应用，系统应用不算。", "空间不够了，在设置里把可以卸载的应用中最大的两个卸掉。"],
    )
    by_size = at(screens.apps).fill(order="Size").read(ranked[1], f"Largest: {ranked[0].name}, {ranked[1].name}")
    legs = [Leg([at(main).press("Apps"), by_size]), *map(uninstalling, ranked[:2])]
    return Subtask(wording, legs).versus(Subtask("", [uninstalling(each) for each in ranked[1:3]]))


@graph.task("several-targets")
def restrict(scene: Scene) -> Subtask:
    def revoking(each: InstalledApp) -> Leg:
        route = [*_to_permission(name), at(screens.permission, name=name).fill({f"app {each.id}": False})]
        return Leg(route, [Changed(each, allowed=each.allowed - {name})])

    name = scene.rng.choice(list(PERMISSIONS))
    holders, label = _granted(scene, name, scene.rng.randint(4, 6)), scene.t(*PERMISSIONS[name])
    kept = scene.rng.choice(holders)
    wording = scene.say(
        [
            f'Take the {label} permission away from every app except "{kept.name}".',
            f'In Settings, see to it that only "{kept.name}" keeps access to {label}.',
        ],
        [
            f"除了“{kept.name}”，收回其他所有应用的{label}权限。",
            f"在设置里只保留“{kept.name}”的{label}权限，别的都关掉。",
        ],
    )
    legs = [revoking(each) for each in holders if each is not kept]
    return Subtask(wording, legs).versus(Subtask("", [revoking(each) for each in holders]))


@graph.task("question")
def who_may(scene: Scene) -> Subtask:
    name = scene.rng.choice(list(PERMISSIONS))
    holders, label = _granted(scene, name, 3), scene.t(*PERMISSIONS[name])
    wording = scene.say(
        [f"Which apps have the {label} permission?", f"Check in Settings which apps are allowed access to {label}."],
        [f"哪些应用有{label}权限？", f"在设置里查一下，哪些应用可以访问{label}？"],
    )
    looks = [
        Leg([*_to_permission(name), at(screens.permission, name=name).read(f"app {each.id}", f"Allowed: {each.name}")])
        for each in holders
    ]
    names = tuple(each.name for each in holders)
    return Subtask(wording, looks, names).versus(Subtask("", looks[:2], names[:2]))


@graph.task("ask-user")
def join_wifi(scene: Scene) -> Subtask:
    network, guest = locked_network(scene)
    wording = scene.say(
        [f'Connect to the Wi-Fi network "{network.name}".', f'Switch my Wi-Fi over to "{network.name}".'],
        [f"连接到无线网络“{network.name}”。", f"把 WLAN 切换到“{network.name}”。"],
    )
    question = AskUser(text=scene.t(f"What is the password of {network.name}?", f"{network.name} 的密码是多少？"))
    fact = Fact("password|passcode|passphrase|key|密码|口令", network.password)
    return Subtask(wording, [Leg(question), joining(scene, network)], facts=[fact]).versus(
        Subtask("", [joining(scene, guest)])
    )


@graph.task()
def rename(scene: Scene) -> Subtask:
    def naming(name: str) -> list[Leg]:
        route = [at(main).press("About"), at(screens.about).press("Device name").fill(name=name).press("Save")]
        return [Leg(route, [Changed(setting(scene.world, data.DEVICE_NAME), value=name)])]

    owner = people.names(scene.world, scene.rng, 1)[0].split()[0]
    name = str(scene.t(f"{owner} Lumo", f"{owner}的Lumo"))
    wording = scene.say(
        [f'Rename this device "{name}".', f'In Settings, change the device name to "{name}".'],
        [f"把这台设备改名为“{name}”。", f"在设置里将设备名称改成“{name}”。"],
    )
    return Subtask(wording, naming(name)).versus(Subtask("", naming(owner)))
