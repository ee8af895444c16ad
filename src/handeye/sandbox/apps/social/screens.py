"""The feed, search, profiles and posts."""

from collections.abc import Iterable
from functools import partial

from handeye.sandbox import dates
from handeye.sandbox.apps.social.data import Member, PostComment, SocialPost, app, me, others, rounded
from handeye.sandbox.ui.kit import (
    avatar,
    box,
    button,
    empty,
    heading,
    icon,
    icon_button,
    item,
    line,
    picture,
    row,
    text,
)
from handeye.sandbox.ui.node import Handler, Node
from handeye.sandbox.ui.ui import UI, Invalid

MAX_POSTS = 15
MAX_LENGTH = 280
AUDIENCES = {"everyone": ("Everyone", "公开"), "followers": ("Followers", "粉丝可见"), "me": ("Only me", "仅自己可见")}


@app.screen
def feed(ui: UI) -> Node:
    t, world = ui.t, ui.world
    header = ui.tabs("tab", [t("Following", "关注"), t("Discover", "发现")])
    authors = {each.id for each in world[Member] if (each.followed or each.me) == (ui["tab"] == "Following")}
    return ui.page(
        app.named(world),
        _timeline(ui, (each for each in world[SocialPost] if each.author in authors)),
        header=header,
        actions=[
            icon_button("search", t("Search", "搜索"), ui.to(explore)),
            icon_button("circle-user-round", t("My profile", "我的主页"), ui.to(profile, id=me(world).id)),
        ],
        main=("square-pen", t("New post", "写动态"), ui.to(new_post)),
    )


@app.screen
def explore(ui: UI) -> Node:
    t, world = ui.t, ui.world
    header = [ui.search(t("Search Plaza", "搜索广场")), ui.tabs("tab", [t("People", "用户"), t("Posts", "动态")])]
    query = ui["search"].strip().casefold()
    if ui["tab"] == "Posts":
        posts = (each for each in world[SocialPost] if query in f"{_author(ui, each).name} {each.text}".casefold())
        body = _timeline(ui, posts)
    else:
        body = _people(ui, (each for each in others(world) if query in f"{each.name} @{each.handle}".casefold()))
    return ui.page(t("Search", "搜索"), body, header=header)


@app.screen
def profile(ui: UI, id: int) -> Node:
    t, member = ui.t, ui.world[Member][id]
    posts = ui.world[SocialPost].where(author=id)

    def figure(count: int, label: str, on: Handler | None = None) -> Node:
        parts = text(f"{count:,}", "bold"), text(label, "small accent" if on else "small dim")
        return box(parts, css="stack middle", role="link" if on else "text", key=label, on=on)

    follows = len(ui.world[Member].where(followed=True)) if member.me else member.follows
    name = line(text(member.name, "big"), member.verified and icon("badge-check", "accent"))
    about = box(
        line(avatar(member.name, "big"), box(name, text(f"@{member.handle}", "dim"), css="grow")),
        text(member.bio),
        line(icon("map-pin", "small dim"), text(member.city, "small dim grow"), not member.me and _follow(ui, member)),
        line(
            figure(len(posts), t("Posts", "动态")),
            figure(member.followers, t("Followers", "粉丝")),
            figure(follows, t("Following", "关注"), ui.to(followed) if member.me else None),
            css="figures",
        ),
        css="stack pad",
    )
    return ui.page(t("Profile", "个人主页"), about, _timeline(ui, posts))


@app.screen
def followed(ui: UI) -> Node:
    return ui.page(ui.t("Following", "我的关注"), _people(ui, ui.world[Member].where(followed=True)))


@app.screen
def post(ui: UI, id: int) -> Node:
    t, world, shown = ui.t, ui.world, ui.world[SocialPost][id]

    def send() -> None:
        if words := ui["comment"].strip():
            world.add(PostComment(post=id, author=me(world).id, text=words))
            ui.set("comment", "")

    def entry(comment: PostComment) -> Node:
        author, verb = _author(ui, comment), t("Delete", "删除")
        delete = ui.confirm(t("Delete this comment?", "删除这条评论？"), verb, partial(world.remove, comment))
        words = box(text(author.name, "small bold"), text(comment.text), css="grow")
        mine = author.me and icon_button("trash-2", verb, delete)
        return box(avatar(author.name, "small"), words, mine, css="line remark", role="listitem", key=comment)

    composer = [
        ui.field("comment", t("Add a comment", "写评论"), bare=True, enter="Send"),
        icon_button("send-horizontal", t("Send", "发送"), send, "primary"),
    ]
    closed = text(t("The author has turned comments off", "作者已关闭评论"), "dim grow centre", key="closed")
    comments = [entry(comment) for comment in world[PostComment].where(post=id)]
    return ui.page(
        t("Post", "动态详情"),
        _post(ui, shown, None),
        heading(t("Comments", "评论")),
        comments or empty("message-circle", t("No comments", "暂无评论")),
        footer=composer if shown.takes_comments else closed,
    )


@app.screen
def new_post(ui: UI) -> Node:
    t, world = ui.t, ui.world

    def publish() -> None:
        if len(words := ui.required("words")) > MAX_LENGTH:
            raise Invalid("words", t(f"Use at most {MAX_LENGTH} characters", f"最多{MAX_LENGTH}字"))
        options = {name: ui[name] for name in ("audience", "takes_comments")}
        world.add(SocialPost(author=me(world).id, text=words, at=world.now, **options))
        ui.toast(t("Posted", "已发布"))
        ui.back()

    return ui.page(
        t("New post", "写动态"),
        ui.field("words", t("What is on your mind?", "分享新鲜事"), lines=5, bare=True),
        text(f"{len(ui['words'])}/{MAX_LENGTH}", "small dim right"),
        ui.choice(
            "audience", t("Who can see this", "谁可以看"), {name: t(*label) for name, label in AUDIENCES.items()}
        ),
        ui.switch("takes_comments", t("Allow comments", "允许评论"), True),
        actions=button(t("Post", "发布"), publish, "primary small"),
        css="pad",
    )


def _author(ui: UI, written: SocialPost | PostComment) -> Member:
    return ui.world[Member][written.author]


def _follow(ui: UI, member: Member) -> Node:
    t, key, toggle = ui.t, f"follow {member.id}", partial(ui.world.update, member, followed=not member.followed)
    if not member.followed:
        return button(t("Follow", "关注"), toggle, "primary small", key)
    question = t(f"Unfollow {member.name}?", f"不再关注{member.name}？")
    return button(t("Following", "已关注"), ui.confirm(question, t("Unfollow", "取消关注"), toggle), "small", key)


def _people(ui: UI, members: Iterable[Member]) -> list[Node]:
    def entry(member: Member) -> Node:
        count = rounded(ui.world, member.followers)
        details = f"@{member.handle} · {member.city}", ui.t(f"{count} followers", f"{count}粉丝")
        on = ui.to(profile, id=member.id)
        return row(member.name, *details, on=on, key=member, lead=avatar(member.name), trail=_follow(ui, member))

    entries = [entry(member) for member in sorted(members, key=lambda member: member.handle)]
    return entries or [empty("user-round-search", ui.t("Nobody found", "没有找到用户"))]


def _timeline(ui: UI, posts: Iterable[SocialPost]) -> list[Node]:
    newest, limit = sorted(posts, key=lambda each: each.at, reverse=True), ui.get("limit", MAX_POSTS)
    shown = [_post(ui, each, ui.to(post, id=each.id)) for each in newest[:limit]]
    if newest[limit:]:
        shown.append(button(ui.t("Show more", "加载更多"), partial(ui.set, "limit", limit + MAX_POSTS), "plain"))
    return shown or [empty("newspaper", ui.t("No posts", "暂无动态"))]


def _post(ui: UI, shown: SocialPost, on: Handler | None) -> Node:
    t, world, author = ui.t, ui.world, _author(ui, shown)

    def delete() -> None:
        for each in (shown, *world[PostComment].where(post=shown.id)):
            world.remove(each)

    def options() -> Node:
        return item(
            t("Delete", "删除"), ui.confirm(t("Delete this post?", "删除这条动态？"), t("Delete", "删除"), delete)
        )

    detail = f"@{author.handle} · {dates.recent(world, shown.at)}" + f" · {t(*AUDIENCES[shown.audience])}" * author.me
    more, like = author.me and ui.more(options, f"more {shown.id}"), partial(world.update, shown, liked=not shown.liked)
    return box(
        row(author.name, detail, on=ui.to(profile, id=author.id), lead=avatar(author.name), trail=more),
        box(text(shown.text), shown.icon and picture(shown.text, shown.icon), role="listitem", key=shown, on=on),
        line(
            icon_button("heart", t("Like", "赞"), like, key=f"like {shown.id}", pressed=shown.liked),
            text(str(shown.likes + shown.liked), "small dim"),
            icon_button("message-circle", t("Comments", "评论"), ui.to(post, id=shown.id)),
            text(str(len(world[PostComment].where(post=shown.id))), "small dim"),
            css="reactions",
        ),
        css="stack post",
    )
