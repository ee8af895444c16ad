"""Two small sandbox apps: the conformance suite's stage, and a pad with one of each hard control."""

from functools import partial

from handeye.core.actions import Shell
from handeye.sandbox.authoring import UI, Added, App, File, Graph, Leg, Notification, Record, Subtask, kit, record

stage = App("stage", ("Stage", "Stage"), "theater", hue=30)
pad = App("pad", ("Pad", "Pad"), "notebook", hue=120)
graph = Graph(pad)


@stage.screen
def controls(ui: UI):
    say = partial(ui.set, "last")

    def press():
        ui.set("presses", ui.get("presses", 0) + 1)
        say(f"press {ui.get('presses')}")

    pressed, held = kit.button("Press", press), kit.button("Hold", partial(say, "tap"))
    pressed.double, held.hold = partial(say, "double press"), partial(say, "hold")
    rows = [kit.text(f"Row {number}") for number in range(1, 61)]
    return ui.page(
        "Stage",
        kit.text(f"Last: {ui.get('last', 'nothing')}"),
        kit.line(pressed, held, not ui.get("gone") and kit.button("Vanish", partial(ui.set, "gone", True))),
        kit.line(ui.field("name", "Name", enter="Go"), kit.button("Go", partial(say, "enter"))),
        kit.line(
            kit.box("Parcel", role="text", carries="parcel"),
            kit.box("Shelf", role="text", drop=lambda _: say("drop"), style="margin-left: 150px"),
        ),
        kit.box(rows, scrolls="start", key="rows", style="height: 150px; width: 250px"),
        css="pad",
    )


@record
class Jotting(Record):
    words: str


@pad.screen
def sheet(ui: UI):
    def keep():
        ui.world.add(Jotting(words=ui["words"]))

    def remind():
        ui.world.add(Notification(app="pad", title="Reminder", text=ui["words"], screen="kept"))

    def entries():
        return [kit.item("Keep", keep), kit.item("Remind", remind), kit.item("Show kept", ui.to(kept))]

    return ui.page(
        "Pad",
        ui.field("words", "Words", lines=3),
        ui.slider("volume", "Volume", 0, range(0, 101, 10)),
        ui.wheel("hour", "Hour", {hour: f"{hour} h" for hour in range(24)}, 12),
        menus={"File": entries},
        shortcuts={"ctrl+s": keep},
        css="pad",
    )


@pad.screen
def kept(ui: UI):
    def entry(jotting):
        drop = kit.menu(lambda: kit.item("Discard", partial(ui.world.remove, jotting)))
        return kit.row(jotting.words, key=jotting, hold=drop, lead=kit.avatar(jotting.words))

    return ui.page("Kept", [entry(jotting) for jotting in ui.world[Jotting]])


@graph.task("shell")
def touch(scene):
    def making(name):
        return Subtask(f"Make the empty file {name}.", [Leg(Shell(command=f"touch {name}"), [Added(File, path=name)])])

    return making("mark.txt").versus(making("other.txt"))
