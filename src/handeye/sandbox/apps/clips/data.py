"""Creators, most of whom are on Plaza too, and their clips."""

import random

from handeye.sandbox.app import App
from handeye.sandbox.apps.social.data import PASTIMES, PRAISE, handles, others
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-clips .video { position: relative; }
.app-clips .video > .picture { height: 400px; font-size: 84px; border-radius: 16px; }
.wide .app-clips .video > .picture { height: 290px; }
.app-clips .subtitle { position: absolute; left: 14px; right: 66px; bottom: 16px; width: fit-content; margin: auto;
  padding: 5px 12px; border-radius: 8px; background: #000b; color: #fff; text-align: center; }
.app-clips .rail { position: absolute; right: 8px; bottom: 12px; gap: 0; padding: 4px 0; align-items: center;
  border-radius: 24px; background: #0007; color: #fff; --accent: #ff7d9b; }
.app-clips .content.pad { gap: 6px; }
.app-clips .content.pad > .row { border: 0; }
.app-clips .grid { --cell: 140px; }
.app-clips .grid .stack { gap: 2px; }
.app-clips .grid .picture { height: 150px; }
.app-clips .figures { gap: 28px; }
.app-clips .figures > .stack { gap: 0; }
"""

app = App("clips", ("Clips", "拍客"), "clapperboard", hue=335, devices=("phone", "web"), css=CSS)

SCENE = 10  # seconds for which a subtitle shows

_TITLES = [
    ("A first go at {}", "第一次玩{}"),
    ("Quick tips for {}", "{}入门小技巧"),
    ("My worst {} mistakes", "{}翻车现场"),
    ("A morning of {}", "{}的一个早晨"),
    ("What {} taught me", "{}教会我的事"),
    ("Cheap gear for {}", "{}平价装备"),
]
_SUBTITLES = [
    ("Hello again, everyone", "大家好，又见面了"),
    ("Here is what you will need", "先看看要准备什么"),
    ("Watch this part closely", "这一步要看仔细"),
    ("Take it slowly at first", "刚开始别着急"),
    ("It took me three tries", "我试了三次才成功"),
    ("And there you have it", "这样就完成了"),
]


@record
class Creator(Record):
    name: str
    handle: str
    fans: int  # besides the user
    followed: bool = False

    @property
    def followers(self) -> int:
        return self.fans + self.followed


@record
class Clip(Record):
    creator: int
    title: str
    pastime: str
    icon: str
    subtitles: tuple[str, ...]
    views: int
    liked: bool = False
    saved: bool = False

    @property
    def likes(self) -> int:
        return self.views // 23 + self.liked


@record
class ClipComment(Record):
    clip: int
    author: str  # blank for the user
    text: str


@app.seed(Creator, Clip, ClipComment)
def seed(world: World, rng: random.Random) -> None:
    t, members = world.t, others(world)
    subtitles = tuple(str(t(*words)) for words in _SUBTITLES)
    for member, handle in zip(rng.sample(members, 12), handles(world, rng, 12), strict=True):
        fans, followed = rng.randrange(11_000, 480_000), rng.random() < 0.3
        creator = world.add(Creator(name=member.name, handle=f"{handle}.tv", fans=fans, followed=followed))
        seen = rng.sample(range(12_000, 900_000, 2300), 4)  # far enough apart to differ when rounded
        for (english, chinese, icon), views in zip(rng.sample(world.words(PASTIMES), 4), seen, strict=True):
            pastime = str(t(english, chinese))
            title = t(*rng.choice(world.words(_TITLES))).format(pastime)
            clip = Clip(creator=creator.id, title=title, pastime=pastime, icon=icon, subtitles=subtitles, views=views)
            clip = world.add(clip)
            if rng.random() < 0.4:
                words = str(t(*rng.choice(world.words(PRAISE))))
                world.add(ClipComment(clip=clip.id, author=rng.choice(members).name, text=words))
