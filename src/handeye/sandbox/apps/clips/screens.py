"""The stream, a clip, search and creators' profiles."""

from collections.abc import Iterable
from functools import partial

from handeye.sandbox.apps.clips.data import SCENE, Clip, ClipComment, Creator, app
from handeye.sandbox.apps.social.data import rounded
from handeye.sandbox.ui.kit import avatar, box, button, empty, heading, icon_button, line, picture, row, text
from handeye.sandbox.ui.node import Child, Node
from handeye.sandbox.ui.ui import UI


@app.screen
def stream(ui: UI) -> Node:
    t, clips = ui.t, sorted(ui.world[Clip], key=lambda clip: clip.views % 97)
    place = ui.get("place", 0)

    def turn(by: int) -> None:
        ui.set("place", (place + by) % len(clips))
        ui.set("second", 0)

    return ui.page(
        app.named(ui.world),
        _player(ui, clips[place]),
        actions=[
            icon_button("search", t("Search", "搜索"), ui.to(find)),
            icon_button("library", t("Saved clips", "我的收藏"), ui.to(saved)),
        ],
        footer=[
            button(t("Previous", "上一个"), partial(turn, -1), "wide"),
            button(t("Next", "下一个"), partial(turn, 1), "wide"),
        ],
        css="pad",
    )


@app.screen
def watch(ui: UI, id: int) -> Node:
    return ui.page(app.named(ui.world), _player(ui, ui.world[Clip][id]), css="pad")


@app.screen
def find(ui: UI) -> Node:
    t, world = ui.t, ui.world
    header = ui.search(t("Creators or clips", "搜索作者或视频"))
    query = ui["search"].strip().casefold()
    creators = [
        _byline(ui, each)
        for each in sorted(world[Creator], key=lambda each: each.handle)
        if query in f"{each.name} @{each.handle}".casefold()
    ]
    clips = [clip for clip in world[Clip] if query and query in clip.title.casefold()]
    body: list[Child] = [heading(t("Creators", "作者")), creators] if creators else []
    body += [heading(t("Clips", "视频")), _grid(ui, clips)] if clips else []
    return ui.page(t("Search", "搜索"), body or empty("search", t("No results", "没有结果")), header=header)


@app.screen
def channel(ui: UI, id: int) -> Node:
    t, creator, clips = ui.t, ui.world[Creator][id], ui.world[Clip].where(creator=id)
    counts = {
        t("Clips", "作品"): len(clips),
        t("Followers", "粉丝"): creator.followers,
        t("Likes", "获赞"): sum(clip.likes for clip in clips),
    }
    figures = [
        box(text(f"{count:,}", "bold"), text(label, "small dim"), css="stack middle", role="text", key=label)
        for label, count in counts.items()
    ]
    about = avatar(creator.name, "big"), text(f"@{creator.handle}", "dim"), line(figures, css="figures")
    return ui.page(creator.name, box(about, _follow(ui, creator), css="stack middle pad"), _grid(ui, clips))


@app.screen
def saved(ui: UI) -> Node:
    return ui.page(ui.t("Saved clips", "我的收藏"), _grid(ui, ui.world[Clip].where(saved=True)))


@app.screen
def comments(ui: UI, id: int) -> Node:
    t, world = ui.t, ui.world

    def send() -> None:
        if words := ui["comment"].strip():
            world.add(ClipComment(clip=id, author="", text=words))
            ui.set("comment", "")

    def entry(comment: ClipComment) -> Node:
        name, verb = comment.author or t("Me", "我"), t("Delete", "删除")
        delete = ui.confirm(t("Delete this comment?", "删除这条评论？"), verb, partial(world.remove, comment))
        return row(
            comment.text, name, lead=avatar(name), trail=not comment.author and icon_button("trash-2", verb, delete)
        )

    shown = [entry(comment) for comment in world[ClipComment].where(clip=id)]
    return ui.page(
        t("Comments", "评论"),
        heading(world[Clip][id].title),
        shown or empty("message-circle", t("No comments", "暂无评论")),
        footer=[
            ui.field("comment", t("Add a comment", "写评论"), bare=True, enter="Send"),
            button(t("Send", "发送"), send, "primary"),
        ],
    )


def _player(ui: UI, clip: Clip) -> Child:
    t, update = ui.t, partial(ui.world.update, clip)
    seconds = range(0, SCENE * len(clip.subtitles), SCENE // 2)
    position = ui.slider("second", t("Position", "播放进度"), 0, seconds, unit=t(" s", "秒"))
    rail = box(
        icon_button("heart", t("Like", "赞"), partial(update, liked=not clip.liked), pressed=clip.liked),
        text(rounded(ui.world, clip.likes), "small"),
        icon_button("message-circle", t("Comments", "评论"), ui.to(comments, id=clip.id)),
        icon_button("bookmark", t("Save", "收藏"), partial(update, saved=not clip.saved), pressed=clip.saved),
        css="stack rail",
    )
    subtitle = text(clip.subtitles[ui["second"] // SCENE], "subtitle", key="subtitle")
    video = box(picture(clip.title, clip.icon), subtitle, rail, css="video")
    return video, position, text(clip.title, "bold"), _byline(ui, ui.world[Creator][clip.creator])


def _follow(ui: UI, creator: Creator) -> Node:
    label, css = (ui.t("Following", "已关注"), "") if creator.followed else (ui.t("Follow", "关注"), "primary")
    return button(label, partial(ui.world.update, creator, followed=not creator.followed), f"small {css}", "Follow")


def _byline(ui: UI, creator: Creator) -> Node:
    count, on = rounded(ui.world, creator.followers), ui.to(channel, id=creator.id)
    details = f"@{creator.handle}", ui.t(f"{count} followers", f"{count}粉丝")
    return row(creator.name, *details, on=on, key=creator, lead=avatar(creator.name), trail=_follow(ui, creator))


def _grid(ui: UI, clips: Iterable[Clip]) -> Node:
    def tile(clip: Clip) -> Node:
        views = rounded(ui.world, clip.views)
        captions = ui.world[Creator][clip.creator].name, ui.t(f"{views} views", f"{views}次播放")
        parts = picture(clip.title, clip.icon), text(clip.title), [text(each, "small dim clip") for each in captions]
        return box(parts, role="listitem", key=clip, on=ui.to(watch, id=clip.id))

    tiles = [tile(clip) for clip in clips]
    return box(tiles, css="grid pad") if tiles else empty("film", ui.t("No clips", "暂无视频"))
