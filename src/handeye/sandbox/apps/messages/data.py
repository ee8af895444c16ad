"""Messages belong to a phone number, as on a real phone; Contacts gives the number its name."""

import random
from datetime import datetime, timedelta

from handeye.sandbox.app import App
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-messages .chat { gap: 6px; padding: 8px 14px; }
.app-messages .chat > .centre { padding-top: 10px; }
.app-messages .bubble { max-width: 78%; align-self: flex-start; padding: 9px 14px; background: var(--soft);
  border-radius: 18px 18px 18px 5px; }
.app-messages .bubble.mine { align-self: flex-end; background: var(--accent); color: var(--on-accent);
  border-radius: 18px 18px 5px 18px; }
.app-messages .footer .field { border-radius: 21px; }
.app-messages .status-marks { align-items: flex-end; gap: 4px; flex: none; }
.app-messages .status-marks .badge { background: var(--accent); color: var(--on-accent); }
"""

app = App("messages", ("Messages", "短信"), "message-circle", hue=145, devices=("phone", "desktop"), css=CSS)

HISTORY = 14 * 24 * 60  # minutes

_EXCHANGES = [
    (("Are you free this weekend?", "这周末有空吗？"), ("Sunday should work", "周日应该可以")),
    (("Did you get home all right?", "到家了吗？"), ("Yes, just walked in", "刚进门")),
    (("Thanks again for yesterday!", "昨天真是多谢了！"), ("Any time", "客气什么")),
    (("Can you talk now?", "现在方便接电话吗？"), ("In a meeting, later?", "在开会，晚点吧")),
    (("How did the interview go?", "面试怎么样？"), ("Better than I feared", "比想象的顺利")),
    (("It is pouring over here", "我这边下大雨了"), ("Still dry here", "我这儿还没下")),
    (("Have you seen my charger?", "看到我的充电器了吗？"), ("Try the kitchen", "去厨房找找")),
    (("The photos came out great", "照片拍得真不错"), ("Show me tonight", "晚上给我看看")),
    (("Feeling any better?", "身体好点了吗？"), ("Much better, thanks", "好多了，谢谢")),
    (("Coffee after work?", "下班喝杯咖啡？"), ("Not today, sorry", "今天不行，抱歉")),
    (("I finished that book", "那本书我看完了"), ("No spoilers please", "别剧透啊")),
    (("Stuck in traffic again", "又堵在路上了"), ("No rush", "不着急")),
    (("Did you watch the match?", "比赛看了吗？"), ("What an ending!", "最后太精彩了！")),
    (("Say hello to your parents", "替我向叔叔阿姨问好"), ("Will do", "一定带到")),
    (("Need anything from the shop?", "要我带点什么吗？"), ("Just some milk", "带盒牛奶吧")),
    (("How is the new job?", "新工作还适应吗？"), ("Busy but good", "挺忙的，不过还行")),
]


@record
class TextMessage(Record):
    incidental = ("read",)
    number: str  # of the other person
    text: str
    at: datetime
    mine: bool = False
    read: bool = True


@record
class ChatMark(Record):
    number: str
    mark: str  # pinned or muted


def digits(number: str) -> str:
    return "".join(filter(str.isdigit, number))


def names(world: World) -> dict[str, str]:
    return {person.phone: person.name for person in world[Contact]}


def conversation(world: World, number: str) -> list[TextMessage]:
    return sorted(world[TextMessage].where(number=number), key=lambda message: message.at)


def chatter(world: World, rng: random.Random, number: str) -> None:
    """Small talk, which no task is about."""
    for opening, response in rng.sample(world.words(_EXCHANGES), rng.randint(1, 4)):
        at, mine = world.now - timedelta(minutes=rng.randrange(20, HISTORY)), rng.random() < 0.5
        world.add(TextMessage(number=number, text=str(world.t(*opening)), at=at, mine=mine))
        world.add(TextMessage(number=number, text=str(world.t(*response)), at=at + timedelta(minutes=1), mine=not mine))


@app.seed(TextMessage)
def seed(world: World, rng: random.Random) -> None:
    for person in rng.sample(list(world[Contact]), rng.randint(13, 17)):
        chatter(world, rng, person.phone)
        last = conversation(world, person.phone)[-1]
        world.update(last, read=last.mine or rng.random() < 0.6)
