"""Tasks in Clips, and the legs that other apps' tasks borrow."""

from handeye.sandbox.apps.clips.data import SCENE, Clip, ClipComment, Creator, app
from handeye.sandbox.apps.clips.screens import channel, comments, find, saved, stream, watch
from handeye.sandbox.apps.social.data import PASTIMES, PRAISE, others
from handeye.sandbox.tasks.effects import Added, Changed
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Leg, Scene, Subtask
from handeye.sandbox.tasks.templates import Graph

graph = Graph(app)


def namesake(scene: Scene, creator: Creator) -> Creator:
    """Plant a fan channel whose name begins with the creator's."""
    name = str(scene.t(f"{creator.name} Fans", f"{creator.name}粉丝团"))
    handle = f"{scene.rng.choice(['all', 'we'])}.{creator.handle}"
    return scene.plant(Creator(name=name, handle=handle, fans=scene.rng.randrange(100, 9000)))


def enrol_everyone(scene: Scene) -> None:
    """Give a channel to each member of Plaza who has none. The task may still pick them."""
    world = scene.world
    for member in others(world):
        if not world[Creator].where(name=member.name):
            fans = scene.rng.randrange(11_000, 90_000)
            world.add(Creator(name=member.name, handle=f"{member.handle}.live", fans=fans))


def counting(creator: Creator) -> Leg:
    note = f"{creator.name} has {creator.followers} followers on Clips."
    return Leg([*_to_channel(creator), at(channel, id=creator.id).read("Followers", note)])


def following(creator: Creator) -> Leg:
    """The creator must not be followed yet."""
    return Leg([*_to_channel(creator), at(channel, id=creator.id).press("Follow")], [Changed(creator, followed=True)])


def _to_channel(creator: Creator) -> list[Stage]:
    return [at(stream).press("Search"), at(find).fill(search=creator.name).press(creator)]


def _to_clip(creator: Creator, clip: Clip) -> list[Stage]:
    return [*_to_channel(creator), at(channel, id=creator.id).press(clip)]


def _liking(creator: Creator, clip: Clip) -> Leg:
    return Leg([*_to_clip(creator, clip), at(watch, id=clip.id).press("Like")], [Changed(clip, liked=True)])


def _maker(scene: Scene) -> tuple[Creator, list[Clip]]:
    """A creator, and their clips in any order."""
    creator = scene.pick(scene.world[Creator])
    clips = scene.world[Clip].where(creator=creator.id)
    return creator, scene.rng.sample(clips, len(clips))


def _ask_to_like(scene: Scene, name: str, pastime: str) -> str:
    return scene.say(
        [f"In Clips, like {name}'s video about {pastime}.", f"Give the {pastime} video by {name} a like on Clips."],
        [f"在拍客里给{name}的{pastime}视频点赞。", f"找到{name}在拍客发的关于{pastime}的视频，点个赞。"],
    )


@graph.task(then=["like", "comment"])
def follow(scene: Scene) -> Subtask:
    creator = scene.world.update(scene.pick(scene.world[Creator]), followed=False)
    wording = scene.say(
        [f"Follow {creator.name} on Clips, not the fan channel.", f"In Clips, start following @{creator.handle}."],
        [f"在拍客关注{creator.name}本人，不是粉丝团。", f"关注拍客作者 @{creator.handle}。"],
    )
    return Subtask(wording, [following(creator)]).versus(Subtask("", [following(namesake(scene, creator))]))


@graph.task(then=["follow", "save_most_viewed"])
def like(scene: Scene) -> Subtask:
    creator, (clip, other, *_) = _maker(scene)
    asked = Subtask(_ask_to_like(scene, creator.name, clip.pastime), [_liking(creator, clip)])
    return asked.versus(Subtask("", [_liking(creator, other)]))


@graph.task()
def comment(scene: Scene) -> Subtask:
    (creator, (target, other, *_)), words = _maker(scene), scene.word(PRAISE)

    def commenting(clip: Clip) -> list[Leg]:
        write = at(comments, id=clip.id).fill(comment=words).press("Send")
        route = [*_to_clip(creator, clip), at(watch, id=clip.id).press("Comments"), write]
        return [Leg(route, [Added(ClipComment, clip=clip.id, text=words)])]

    name, title = creator.name, target.title
    wording = scene.say(
        [
            f'In Clips, comment "{words}" on "{title}" by {name}.',
            f'Write "{words}" under {name}\'s video "{title}" on Clips.',
        ],
        [f"在拍客里给{name}的视频《{title}》评论“{words}”。", f"到{name}的拍客视频《{title}》下面留言“{words}”。"],
    )
    return Subtask(wording, commenting(target)).versus(Subtask("", commenting(other)))


@graph.task("ranking")
def save_most_viewed(scene: Scene) -> Subtask:
    creator, clips = _maker(scene)

    def saving(clip: Clip) -> list[Leg]:
        return [Leg([*_to_clip(creator, clip), at(watch, id=clip.id).press("Save")], [Changed(clip, saved=True)])]

    *_, second, best = sorted(clips, key=lambda clip: clip.views)
    wording = scene.say(
        [
            f"Save {creator.name}'s most viewed video on Clips.",
            f"In Clips, bookmark {creator.name}'s video with most views.",
        ],
        [f"收藏{creator.name}在拍客播放量最高的视频。", f"在拍客里找出{creator.name}播放最多的作品，加入收藏。"],
    )
    return Subtask(wording, saving(best)).versus(Subtask("", saving(second)))


@graph.task("several-targets")
def tidy_saved(scene: Scene) -> Subtask:
    (creator, theirs), count = _maker(scene), scene.rng.randint(2, 3)
    kept = [clip for _ in range(3) for clip in _maker(scene)[1][:2]]
    for clip in (*theirs[:count], *kept):
        scene.world.update(clip, saved=True)

    def dropping(clip: Clip) -> Leg:
        route = [at(stream).press("Saved clips"), at(saved).press(clip), at(watch, id=clip.id).press("Save")]
        return Leg(route, [Changed(clip, saved=False)])

    name = creator.name
    wording = scene.say(
        [f"In Clips, remove every video by {name} from my saved clips.", f"Unsave all of {name}'s videos on Clips."],
        [f"在拍客里，把{name}的视频都从我的收藏中移除。", f"取消收藏{name}在拍客的所有视频。"],
    )
    legs = [dropping(clip) for clip in theirs[:count]]
    return Subtask(wording, legs).versus(Subtask("", [*legs[1:], dropping(kept[0])]))


@graph.task("question")
def follower_count(scene: Scene) -> Subtask:
    creator = scene.pick(scene.world[Creator])
    name, fans = creator.name, namesake(scene, creator)
    wording = scene.say(
        [f"Exactly how many followers does {name} have on Clips?", f"Find {name}'s exact follower count in Clips."],
        [f"{name}在拍客的粉丝数具体是多少？", f"查一下{name}本人在拍客有多少粉丝，要精确的数字。"],
    )
    return Subtask(wording, [counting(creator)], creator.followers).versus(
        Subtask("", [counting(fans)], fans.followers)
    )


@graph.task("question", "slider")
def code_in_video(scene: Scene) -> Subtask:
    creator, (clip, *_) = _maker(scene)
    subtitles, places = list(clip.subtitles), scene.rng.sample(range(1, len(clip.subtitles)), 2)
    codes = scene.rng.sample(range(1000, 10_000), 2)
    subtitles[places[0]] = str(scene.t(f"This month's discount code is {codes[0]}", f"本月的优惠码是{codes[0]}"))
    subtitles[places[1]] = str(scene.t(f"Last month's code, {codes[1]}, has expired", f"上个月的{codes[1]}已经失效"))
    scene.world.update(clip, subtitles=tuple(subtitles))
    name, title = creator.name, clip.title
    wording = scene.say(
        [
            f"What is this month's discount code in {name}'s video \"{title}\" on Clips?",
            f'Somewhere in the Clips video "{title}", {name} gives a discount code that is still valid. What is it?',
        ],
        [
            f"{name}在拍客视频《{title}》里说的本月优惠码是多少？",
            f"{name}的拍客视频《{title}》中途给了一个仍有效的优惠码，是多少？",
        ],
    )

    def seeking(place: int, code: int) -> Subtask:
        look = at(watch, id=clip.id).fill(second=place * SCENE).read("subtitle", subtitles[place])
        return Subtask(wording, [Leg([*_to_clip(creator, clip), look])], code)

    return seeking(places[0], codes[0]).versus(seeking(places[1], codes[1]))


@graph.task("infeasible")
def like_missing(scene: Scene) -> Subtask:
    creator, clips = _maker(scene)
    pastimes = (str(scene.t(english, chinese)) for english, chinese, _ in scene.world.words(PASTIMES))
    pastime = scene.pick(each for each in pastimes if all(clip.pastime != each for clip in clips))
    last = scene.world[Clip].where(creator=creator.id)[-1]
    look = Leg([*_to_channel(creator), at(channel, id=creator.id).read(last, f"None of the clips is about {pastime}.")])
    asked = Subtask(_ask_to_like(scene, creator.name, pastime), [look], feasible=False)
    return asked.versus(Subtask("", [_liking(creator, clips[0])]))
