"""The documents that a world starts with."""

import random
from dataclasses import dataclass

from handeye.sandbox import people
from handeye.sandbox.app import App
from handeye.sandbox.apps.files.data import SHELVES, documents_folder
from handeye.sandbox.records import File
from handeye.sandbox.world import World

CSS = """
.app-editor .body:has(.multiline) { background: var(--soft); }
.app-editor .field.multiline {
  border-color: var(--rule); outline: 0; border-radius: 2px; padding: 18px; line-height: 1.7;
}
.wide .app-editor .field.multiline { padding: 32px 56px; }
.app-editor .tools { gap: 2px; } .app-editor .tools .icon-button { height: 34px; border-radius: 6px; font-size: .9em; }
.app-editor .tools .icon-button:has(.filled) { background: var(--soft); } .app-editor .tools .filled svg { fill: none; }
"""
app = App("editor", ("Editor", "文档"), "file-text", hue=222, css=CSS)

TITLES = [
    ("Offsite plan", "团建方案"),
    ("Launch brief", "发布会简报"),
    ("Workshop notes", "研讨会纪要"),
    ("Open day plan", "开放日方案"),
    ("Training outline", "培训大纲"),
    ("Trade fair brief", "展会简报"),
    ("Charity run plan", "公益跑方案"),
    ("Book fair notes", "书展纪要"),
    ("Awards night", "颁奖晚会"),
    ("Summer school", "暑期课程"),
]
# Each has a phrase, in brackets, that no other has.
SENTENCES = [
    ("Rooms must be booked [two weeks ahead] at the latest.", "会议室最迟须[提前两周]预订。"),
    ("Guests should bring [a photo card] to the front desk.", "来宾请携带[有效证件]到前台登记。"),
    ("Lunch is served in [the garden hall] around noon.", "午餐中午在[花园大厅]供应。"),
    ("Slides are due [by Friday evening] without exception.", "讲稿一律在[周五下班前]提交。"),
    ("The coach leaves from [the north gate] after breakfast.", "大巴早餐后从[园区北门]出发。"),
    ("Please keep [all taxi receipts] for the claim.", "请保留[全部打车票]以便报销。"),
    ("If it rains we move to [the sports centre] instead.", "如遇下雨，改在[体育中心]举行。"),
    ("Parking is free [for three hours] on weekdays.", "工作日停车[前三小时]免费。"),
    ("Badges are handed out [at the entrance] each morning.", "胸牌每天早上在[入口处]发放。"),
    ("Feedback forms go to [the blue box] near the lifts.", "反馈表请投入电梯旁的[蓝色箱子]里。"),
]


@dataclass(frozen=True)
class Plan:
    """What a seeded document says."""

    path: str
    title: str
    owner: str
    reference: str
    sentences: tuple[str, ...]

    def stored(self, world: World) -> str:
        t, owner = world.t, self.owner
        lines = [
            f"<b>{self.title}</b>",
            t(f"Organiser: {owner}", f"负责人：{owner}"),
            t(f"Reference: {self.reference}", f"编号：{self.reference}"),
            "",
            t(f"{owner} will send the invitations.", f"邀请函由{owner}发出。"),
            *(unbracketed(sentence) for sentence in self.sentences),
            t(f"Questions go to {owner} first.", f"如有疑问，请先联系{owner}。"),
        ]
        return "\n".join(lines)


def unbracketed(sentence: str) -> str:
    return sentence.replace("[", "").replace("]", "")


def plans(world: World) -> list[tuple[Plan, Plan]]:
    """Each document, with its draft."""
    rng, titles = world.rng("plans"), world.words(TITLES)
    pairs = []
    for names, owner in zip(titles, people.names(world, rng, len(titles)), strict=True):
        title, folder = str(world.t(*names)), documents_folder(world, rng.choice(SHELVES))
        sentences = tuple(str(world.t(*each)) for each in rng.sample(world.words(SENTENCES), 3))
        final, draft = (
            Plan(f"{folder}/{title}{suffix}.doc", title, owner, f"EV-{number}", sentences)
            for suffix, number in zip(("", world.t(" draft", "草稿")), rng.sample(range(1000, 10_000), 2), strict=True)
        )
        pairs.append((final, draft))
    return pairs


@app.seed(File)
def seed(world: World, rng: random.Random) -> None:
    for pair in plans(world):
        for plan in pair:
            world.add(File(path=plan.path, data=plan.stored(world).encode()))
