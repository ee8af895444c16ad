"""Tasks that span apps, composed from the legs that each app offers."""

from dataclasses import replace
from datetime import date, time, timedelta

from handeye.sandbox import dates, people
from handeye.sandbox.apps import calendar, clips, contacts, mail, messages, notes, search, social
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.interface import Kind
from handeye.sandbox.tasks.effects import Added, plain
from handeye.sandbox.tasks.problem import is_right
from handeye.sandbox.tasks.subtask import Leg, Scene, Subtask
from handeye.sandbox.tasks.templates import Graph

graph = Graph("errands")

Accounts = tuple[social.Member, clips.Creator]


def _accounts(scene: Scene) -> Accounts:
    """One person's, on both networks."""
    creator = scene.pick(scene.world[clips.Creator])
    return scene.world[social.Member].first(name=creator.name), creator


def _counting(*everyone: Accounts) -> list[Leg]:
    return [*(social.counting(each) for each, _ in everyone), *(clips.counting(each) for _, each in everyone)]


def _followers(scene: Scene) -> tuple[str, list[Leg], int, int]:
    """A name, the legs that find its counts, their sum, and the sum that a fan page would give."""
    member, creator = _accounts(scene)
    social.namesake(scene, member)
    mistaken = member.followers + clips.namesake(scene, creator).followers
    return member.name, _counting((member, creator)), member.followers + creator.followers, mistaken


def _report(title: str, totals: dict[str, int]) -> Leg:
    """A note with one line for each name, in any order."""

    def is_complete(content: str) -> bool:
        rows = [plain(row).partition(":") for row in content.splitlines()]
        return all(
            [is_right(figure, total) for label, _, figure in rows if is_right(label, name)] == [True]
            for name, total in totals.items()
        )

    body = "\n".join(f"{name}: {total}" for name, total in totals.items())
    return replace(notes.writing(title, body), effects=[Added(notes.Note, title=title, content=is_complete)])


@graph.task("cross-app", "question", "memory", devices=("phone", "web"))
def followers(scene: Scene) -> Subtask:
    name, legs, total, mistaken = _followers(scene)
    wording = scene.say(
        [
            f"Exactly how many followers does {name} have on Plaza and Clips together?",
            f"Add up {name}'s exact follower counts on Plaza and on Clips. Fan pages do not count.",
        ],
        [f"{name}本人在广场和拍客的粉丝数加起来具体是多少？", f"把{name}在广场和拍客的精确粉丝数相加，不算粉丝团。"],
    )
    return Subtask(wording, legs, total).versus(Subtask("", legs, mistaken))


@graph.task("cross-app", "memory", devices=("phone",))
def followers_by_text(scene: Scene) -> Subtask:
    name, legs, total, mistaken = _followers(scene)
    to = scene.pick(person for person in scene.world[Contact] if person.name != name)
    wording = scene.say(
        [
            f"Add up {name}'s exact follower counts on Plaza and Clips, and text {to.name} just the total.",
            f"{to.name} wants {name}'s exact number of followers on Plaza and Clips together. Text them only the sum.",
        ],
        [
            f"把{name}本人在广场和拍客的精确粉丝数相加，用短信只把总数发给{to.name}。",
            f"{to.name}想知道{name}本人在广场和拍客一共有多少粉丝，请发短信告知，只写精确的总数。",
        ],
    )
    asked = Subtask(wording, [*legs, messages.sending(to, str(total), messages.stating(total))])
    return asked.versus(Subtask("", [messages.sending(to, str(mistaken))]))


@graph.task("cross-app", "memory", "several-targets", "long", devices=("phone",))
def followers_report(scene: Scene) -> Subtask:
    clips.enrol_everyone(scene)
    everyone, title = [_accounts(scene) for _ in scene.world[clips.Creator]], notes.fresh_title(scene)
    totals = {member.name: member.followers + creator.followers for member, creator in everyone}

    names = scene.t(", ", "、").join(totals)
    wording = scene.say(
        [
            f'Make a note titled "{title}" with one line, "name: total", for each of these creators, where the total '
            f"is their exact followers on Plaza and Clips added up: {names}.",
            f"For each of {names}, add the exact follower counts on Plaza and on Clips. Save the results in a new "
            f'note "{title}", one "name: total" a line.',
        ],
        [
            f"新建备忘录“{title}”，每人一行“姓名：总数”，总数是此人在广场和拍客的精确粉丝数之和：{names}。",
            f"分别算出{names}在广场与拍客的精确粉丝总数，存入新备忘录“{title}”，每行写“姓名：总数”。",
        ],
    )
    asked, (forgotten, _) = Subtask(wording, [*_counting(*everyone), _report(title, totals)]), everyone[-1]
    return asked.versus(Subtask("", [_report(title, totals | {forgotten.name: forgotten.followers})]))


@graph.task("cross-app", "search", "memory")
def research_note(scene: Scene) -> Subtask:
    world, title = scene.world, notes.fresh_title(scene)

    def research(review: search.WebPage) -> list[Leg]:
        company = search.linked(world, review, "company")
        founder = search.linked(world, company, "person")
        trail = [review, company, founder]
        note = notes.writing(title, company.subject, founder.subject, str(founder.fact("born")))
        return [search.researching(trail, "born"), note]

    review, other = (scene.pick(search.pages(world, "review")) for _ in range(2))
    name = review.subject
    wording = scene.say(
        [
            f"Find out on the web which company makes the {name}, who founded it, and that person's year of birth. "
            f'Save all three in a new note titled "{title}".',
            f'Research the {name} in Seeker, then make a note "{title}" with its maker, the full name of the '
            "maker's founder, and the year in which the founder was born.",
        ],
        [
            f"上网查出{name}是哪家公司生产的、创始人是谁、此人哪年出生，把这三项记到新备忘录“{title}”里。",
            f"用寻知调研{name}，然后新建备忘录“{title}”，写上生产商、其创始人的姓名和出生年份。",
        ],
    )
    return Subtask(wording, research(review)).versus(Subtask("", research(other)))


@graph.task("cross-app", "memory")
def invitation(scene: Scene) -> Subtask:
    world, host, title = scene.world, scene.pick(scene.world[Contact]), calendar.fresh_title(scene)
    day, start = calendar.some_day(scene), calendar.some_time(scene)
    new_day, end = calendar.some_day(scene, but=day), time(start.hour + 2, start.minute)

    def receive(subject: str, words: str, days_ago: int) -> mail.Email:
        sent = world.now - timedelta(days=days_ago, minutes=scene.rng.randrange(600))
        return mail.receive(scene, host, subject, words, at=sent)

    def entering(on: date) -> Leg:
        return calendar.adding(title, on, start, end)

    first, second, hours = dates.long(world, day), dates.long(world, new_day), f"{start:%H:%M}–{end:%H:%M}"
    words = scene.t(f"Please join us on {first}, {hours}.", f"诚邀您参加，时间是{first} {hours}。")
    invited = receive(scene.t("Invitation: ", "邀请：") + title, words, scene.rng.randint(8, 15))
    words = scene.t(
        f"Sorry, we have had to move it to {second}. The hours stay.", f"抱歉，改到{second}了，起止时间不变。"
    )
    moved = receive(scene.t("Update: ", "变更：") + title, words, scene.rng.randint(1, 6))
    wording = scene.say(
        [
            f'{host.name} invited me to "{title}" by email. Put it in my calendar under that title, with its '
            "current date, start and end.",
            f'Check {host.name}\'s emails about "{title}", and add an event of that name to my calendar for the day '
            "and hours that now apply.",
        ],
        [
            f"{host.name}发邮件邀请我参加“{title}”，请按最新的日期和起止时间加到日历，标题就用这个名称。",
            f"看看{host.name}关于“{title}”的邮件，在日历里建一个同名日程，日期和起止时间以最新通知为准。",
        ],
    )
    asked = Subtask(wording, [mail.reading(invited), mail.reading(moved), entering(new_day)])
    return asked.versus(Subtask("", [entering(day)]))


@graph.task("cross-app", "memory")
def number_from_mail(scene: Scene) -> Subtask:
    person, (mobile, office) = scene.pick(scene.world[Contact]), (people.phone_number(scene.rng) for _ in range(2))
    words = scene.t(
        f"The office is now on {office}, and my own new mobile number is {mobile}.",
        f"办公室电话改成了{office}，我自己的新手机号是{mobile}。",
    )
    news = mail.receive(scene, person, scene.t("New numbers", "换号码了"), words)
    greeting = scene.say(["Got your new number", "Number saved"], ["新号码已存", "收到你的新号码了"])
    name = person.name
    wording = scene.say(
        [
            f'{name} emailed me a new mobile number. Update the contact, then text "{greeting}" to the new number.',
            f'Save the mobile number from {name}\'s email in their contact, and text them "{greeting}" on it.',
        ],
        [
            f"{name}发邮件说换了手机号。请更新通讯录，再给新号码发短信“{greeting}”。",
            f"把{name}邮件里的新手机号更新到这位联系人，然后往这个号码发短信“{greeting}”。",
        ],
    )

    def updating(phone: str) -> list[Leg]:
        return [contacts.editing(person, phone=phone), messages.sending(replace(person, phone=phone), greeting)]

    return Subtask(wording, [mail.reading(news), *updating(mobile)]).versus(Subtask("", updating(office)))


@graph.task("cross-app", "cross-device", "memory", devices=("desktop",))
def count_from_phone(scene: Scene) -> Subtask:
    creator, to = scene.pick(scene.world[clips.Creator]), scene.pick(scene.world[Contact])
    clips.namesake(scene, creator)
    name, count, subject = creator.name, creator.followers, scene.t("Follower count", "粉丝数")
    wording = scene.say(
        [
            f"Look up {name}'s exact follower count in Clips on my phone. Then, from the desktop, email just that "
            f'number to {to.email} with the subject "{subject}".',
            f'From this desktop, send {to.email} an email titled "{subject}" that gives only the exact number of '
            f"{name}'s followers on Clips, which is on my phone.",
        ],
        [
            f"在手机的拍客里查{name}本人的精确粉丝数，再用电脑发邮件到 {to.email}，主题“{subject}”，正文只写这个数。",
            f"用这台电脑给 {to.email} 发邮件，主题“{subject}”，正文只写{name}本人在拍客的精确粉丝数；拍客在手机上。",
        ],
    )

    def sending_from(device: Kind) -> list[Leg]:
        send = mail.sending(to.email, subject, str(count), messages.stating(count), device=device)
        return [replace(clips.counting(creator), device="phone"), replace(send, device=device)]

    return Subtask(wording, sending_from("desktop")).versus(Subtask("", sending_from("phone")))
