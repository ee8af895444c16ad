"""The mailbox, and the rules that its screens and its tools share."""

import random
import re
from dataclasses import replace
from datetime import datetime, timedelta

from handeye.sandbox.app import App
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.records import Record, record
from handeye.sandbox.world import World

CSS = """
.app-mail .letter { padding: 6px 0 14px; line-height: 1.55; }
.app-mail .quoted { border-left: 3px solid var(--rule); padding-left: 12px; }
.app-mail .row.card { padding: 4px 6px 4px 12px; }
.app-mail .row .title { white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
.app-mail .letter-marks { align-items: flex-end; gap: 0; flex: none; }
.app-mail .letter-marks .icon-button { width: 34px; height: 34px; font-size: .9em; }
.app-mail .header .line > .field { flex: 0 0 118px; border-radius: 99px; }
.app-mail .header .search > .field { flex: 1; }
.app-mail .footer .button { padding-inline: 8px; }
"""

app = App("mail", ("Mail", "邮件"), "mail", hue=8, css=CSS)

ME = "me@post.test"
HISTORY = 21 * 24 * 60  # minutes
FOLDERS = {
    "inbox": ("Inbox", "收件箱"),
    "starred": ("Starred", "星标邮件"),  # a view of the others
    "sent": ("Sent", "已发送"),
    "drafts": ("Drafts", "草稿箱"),
    "archive": ("Archive", "归档"),
    "spam": ("Spam", "垃圾邮件"),
    "trash": ("Trash", "已删除"),
}
SEPARATORS = re.compile(r"[,;，；\s]+")

_LETTERS = [
    (("Lunch next week?", "下周一起吃午饭？"), ("It has been ages. Any day suits me.", "好久不见，我哪天都行。")),
    (("Thank you", "多谢帮忙"), ("Your advice saved me a lot of time.", "你的建议帮我省了不少时间。")),
    (("Holiday photos", "假期的照片"), ("I will sort them out this weekend.", "我这周末整理一下。")),
    (("Out of office", "休假通知"), ("I am away for a few days and will reply later.", "我休假几天，回来后回复。")),
    (("Book club", "读书会"), ("We are halfway through. Do keep up!", "大家已经读到一半了，加油！")),
    (("Lost umbrella", "雨伞找到了"), ("It turned up at the front desk.", "在前台放着，有空去拿。")),
    (("Printer trouble", "打印机故障"), ("The one upstairs is jammed again.", "楼上那台又卡纸了。")),
    (("A recipe for you", "分享个菜谱"), ("The secret is to roast the garlic first.", "诀窍是先把蒜炒香。")),
    (("New desk", "换工位了"), ("I now sit by the window. Drop by.", "我搬到窗边了，有空来坐。")),
    (("Running group", "跑步小组"), ("We are trying the river path next.", "下次改跑江边那条路。")),
    (("Long time no see", "好久没联系"), ("How is the family? Tell me your news.", "家里都好吧？最近怎么样？")),
    (("Plant sitting", "帮忙浇花"), ("Twice a week is plenty.", "一周浇两次就够了。")),
    (("Film tip", "推荐一部电影"), ("See it on a big screen if you can.", "有机会一定去影院看。")),
    (("Parking", "停车的事"), ("The north entrance is closed for repairs.", "北门在维修，暂时不能走。")),
    (("Congratulations", "恭喜恭喜"), ("I just heard. Well deserved!", "刚听说这个好消息，实至名归！")),
    (("Borrowed ladder", "梯子还你"), ("I left it by your back door.", "放在你家后门了。")),
    (("Language class", "语言课"), ("The new teacher is excellent.", "新来的老师讲得很好。")),
    (("Coffee machine", "咖啡机"), ("It works again, for now.", "总算修好了。")),
]
_BULLETINS = [
    ("Brightleaf Books", "青叶书店", "brightleaf", ("New on our shelves", "本周新书")),
    ("Tidewater Gym", "潮汐健身", "tidewater", ("This week's classes", "本周课程表")),
    ("Copperpot Kitchen", "铜锅厨房", "copperpot", ("Fresh on the menu", "时令上新")),
    ("Larkspur Cinema", "云雀影城", "larkspur", ("Now showing", "正在热映")),
    ("Fernway Garden", "蕨径园艺", "fernway", ("What to plant now", "当季种什么")),
    ("Northpeak Outdoor", "北峰户外", "northpeak", ("Gear we love", "装备推荐")),
]


@record
class Email(Record):
    incidental = ("read",)
    sender: str
    address: str  # the sender's
    subject: str
    body: str
    at: datetime
    to: tuple[str, ...] = (ME,)
    cc: tuple[str, ...] = ()
    folder: str = "inbox"
    attachments: tuple[tuple[str, bytes], ...] = ()  # names and contents
    starred: bool = False
    read: bool = True
    quotes: int = 0  # the email that it answers or forwards
    quoted: str = ""
    device: str = ""  # that it was sent from


@record
class MailDraft(Record):
    incidental = True
    to: str = ""
    cc: str = ""
    subject: str = ""
    body: str = ""
    paths: str = ""  # of the files to attach, one a line
    answers: int = 0
    forwards: int = 0


def addresses(world: World, written: str) -> tuple[str, ...]:
    """Raises `ValueError` at the first that is not an address."""
    found = tuple(dict.fromkeys(filter(None, SEPARATORS.split(written.casefold()))))
    for address in found:
        if not re.fullmatch(r"[\w.+-]+@[\w-]+(\.[\w-]+)+", address):
            raise ValueError(world.t(f"{address} is not an email address", f"“{address}”不是有效的邮箱地址"))
    return found


def listing(world: World, folder: str, query: str = "") -> list[Email]:
    """Newest first. A search from the inbox covers all mail but spam and trash; elsewhere, that folder."""
    words = query.casefold().split()

    def is_shown(mail: Email) -> bool:
        kept = mail.folder not in ("spam", "trash")
        if folder == "starred":
            return kept and mail.starred
        return kept if words and folder == "inbox" else mail.folder == folder

    def matches(mail: Email) -> bool:
        parts = (mail.sender, mail.address, *mail.to, mail.subject, mail.body, *(name for name, _ in mail.attachments))
        return all(word in " ".join(parts).casefold() for word in words)

    return sorted(filter(matches, filter(is_shown, world[Email])), key=lambda mail: mail.at, reverse=True)


def outgoing(world: World, to: tuple[str, ...], subject: str, body: str) -> Email:
    me = str(world.t("Me", "我"))
    return Email(sender=me, address=ME, to=to, subject=subject, body=body, at=world.now, folder="sent")


def letter(world: World, person: Contact, words: str) -> str:
    return str(world.t(f"Hi,\n\n{words}\n\nBest,\n{person.name}", f"你好：\n\n{words}\n\n{person.name}"))


@app.seed(Email)
def seed(world: World, rng: random.Random) -> None:
    t, everyone = world.t, list(world[Contact])

    def add(sender: str, address: str, subject: str, body: str, folder: str, to: str = ME) -> None:
        at, fresh = world.now - timedelta(minutes=rng.randrange(30, HISTORY)), folder == "inbox" and rng.random() < 0.3
        mail = Email(sender=str(sender), address=address, subject=str(subject), body=str(body), at=at, to=(to,))
        world.add(replace(mail, folder=folder, read=not fresh, starred=rng.random() < 0.1))

    for subject, words in [*world.words(_LETTERS)] * 3:
        person, folder = rng.choice(everyone), rng.choice(["inbox"] * 5 + ["sent", "archive", "trash"])
        if folder == "sent":
            add(t("Me", "我"), ME, t(*subject), t(*words), folder, person.email)
        else:
            add(person.name, person.email, t(*subject), letter(world, person, t(*words)), folder)
    footer = t("You get this newsletter because you signed up for it.", "您订阅了我们的资讯，因此收到这封邮件。")
    for english, chinese, host, subject in world.words(_BULLETINS):
        for issue in rng.sample(range(20, 90), rng.randint(2, 3)):
            title = t(*subject) + t(f", issue {issue}", f"（第{issue}期）")
            add(t(english, chinese), f"news@{host}.test", title, footer, "inbox")
    prize = t("You have won!", "恭喜中奖！"), t("Reply to claim your prize.", "回复本邮件即可领奖。")
    add(t("Prize Office", "兑奖中心"), "win@lucky.test", *prize, "spam")
