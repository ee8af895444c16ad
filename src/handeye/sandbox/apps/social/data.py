"""Members, their posts, and the comments on them."""

import random
from datetime import datetime, timedelta

from handeye.sandbox import people
from handeye.sandbox.app import App
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-social .post { padding: 4px 16px; gap: 6px; border-bottom: 1px solid var(--rule); }
.app-social .post > .row { padding: 6px 0 0; gap: 10px; }
.app-social .post .picture { height: 130px; font-size: 40px; }
.app-social .reactions { gap: 0; margin-left: -10px; }
.app-social .reactions > .text { min-width: 44px; }
.app-social .figures { justify-content: space-around; padding: 6px 0; }
.app-social .figures > .stack { gap: 0; }
.app-social .remark { align-items: flex-start; padding: 8px 16px; gap: 12px; }
"""

app = App("social", ("Plaza", "广场"), "users-round", hue=200, css=CSS)

PASTIMES = [  # with an icon
    ("pottery", "陶艺", "amphora"),
    ("cycling", "骑行", "bike"),
    ("camping", "露营", "tent"),
    ("baking", "烘焙", "croissant"),
    ("birdwatching", "观鸟", "bird"),
    ("sailing", "帆船", "sailboat"),
    ("gardening", "园艺", "sprout"),
    ("painting", "油画", "palette"),
    ("fishing", "钓鱼", "fish"),
    ("drumming", "架子鼓", "drum"),
    ("stargazing", "观星", "telescope"),
    ("climbing", "攀岩", "mountain"),
    ("woodwork", "木工", "hammer"),
    ("photography", "摄影", "camera"),
    ("surfing", "冲浪", "waves-horizontal"),
    ("sewing", "缝纫", "scissors"),
    ("calligraphy", "书法", "brush"),
    ("weightlifting", "举重", "dumbbell"),
    ("skiing", "滑雪", "snowflake"),
    ("origami", "折纸", "origami"),
]
PRAISE = [
    ("This made my day", "看完心情都好了"),
    ("Teach me please", "求教程"),
    ("So well done", "太厉害了"),
    ("I have to try this", "我也想试试"),
    ("What a great idea", "这个想法真棒"),
    ("More of this please", "多发点，爱看"),
    ("Saving this for later", "先收藏了"),
    ("You make it look easy", "看着好轻松啊"),
]
_POSTS = [
    ("Finally tried {} today. Why did I wait so long?", "今天终于体验了{}，真后悔没早点开始。"),
    ("A whole weekend of {}. No regrets.", "整个周末都给了{}，值了。"),
    ("One year of {}, and still learning.", "接触{}一年了，还在不断学习。"),
    ("Who else is into {}? Looking for company.", "还有谁喜欢{}？想找个伴。"),
    ("Nothing clears the head like {}.", "没有什么比{}更解压了。"),
    ("Took a friend along for some {} this morning.", "早上带朋友一起玩{}。"),
    ("My best day of {} so far!", "玩{}以来最开心的一天！"),
    ("Three things I wish I had known about {}: patience, patience, patience.", "{}的三个秘诀：耐心，耐心，还是耐心。"),
]
_HANDLES = ("maple", "otter", "pixel", "comet", "mango", "fable", "drift", "ember", "lumen", "wren")


@record
class Member(Record):
    name: str
    handle: str
    bio: str
    city: str
    fans: int  # besides the user
    follows: int = 0
    followed: bool = False
    verified: bool = False
    me: bool = False

    @property
    def followers(self) -> int:
        return self.fans + self.followed


@record
class SocialPost(Record):
    author: int
    text: str
    at: datetime
    pastime: str = ""
    icon: str = ""  # of its picture
    likes: int = 0  # besides the user's
    liked: bool = False
    audience: str = "everyone"
    takes_comments: bool = True


@record
class PostComment(Record):
    post: int
    author: int
    text: str


def me(world: World) -> Member:
    return world[Member].first(me=True)


def others(world: World) -> list[Member]:
    return world[Member].where(me=False)


def rounded(world: World, count: int) -> str:
    """A count as lists show it. Only a profile has the exact one."""
    if count < 10_000:
        return f"{count:,}"
    return world.t(f"{count / 1000:.1f}K", f"{count / 10_000:.1f}万")


def handles(world: World, rng: random.Random, count: int) -> list[str]:
    return [f"{rng.choice(world.words(_HANDLES))}{number}" for number in rng.sample(range(10, 100), count)]


@app.seed(Member, SocialPost, PostComment)
def seed(world: World, rng: random.Random) -> None:
    t, cities, count = world.t, people.cities(world)[:5], 19
    members: list[Member] = []
    accounts = people.names(world, rng, count), handles(world, rng, count), rng.sample(range(900, 240_000, 7), count)
    for name, handle, fans in zip(*accounts, strict=True):
        is_me, pastimes = not members, rng.sample(world.words(PASTIMES), 3)
        member = Member(
            name=name,
            handle=handle,
            bio=str(t(f"Mostly here for the {pastimes[0][0]}.", f"{pastimes[0][1]}爱好者，记录日常。")),
            city=rng.choice(cities),
            fans=fans % 300 if is_me else fans,
            follows=rng.randrange(40, 900),
            followed=not is_me and rng.random() < 0.45,
            verified=not is_me and rng.random() < 0.4,
            me=is_me,
        )
        members.append(member := world.add(member))
        for (english, chinese, icon), likes in zip(pastimes, rng.sample(range(4, 900, 3), 3), strict=True):
            pastime, at = str(t(english, chinese)), world.now - timedelta(minutes=rng.randrange(10, 20_000))
            words, icon = t(*rng.choice(world.words(_POSTS))).format(pastime), icon * (rng.random() < 0.5)
            post = world.add(SocialPost(author=member.id, text=words, at=at, pastime=pastime, icon=icon, likes=likes))
            if members[2:] and rng.random() < 0.5:
                words = str(t(*rng.choice(world.words(PRAISE))))
                world.add(PostComment(post=post.id, author=rng.choice(members[1:-1]).id, text=words))
