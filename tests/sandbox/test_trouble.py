import pytest

from handeye.core.actions import Click, Key, Open, Type, Wait
from handeye.core.errors import ActionFailed, SetupError
from handeye.sandbox.records import Payment
from handeye.sandbox.systems import trouble
from handeye.sandbox.tasks.effects import changes, is_incidental
from handeye.sandbox.tasks.subtask import Subtask
from handeye.sandbox.tasks.suite import Selection
from handeye.sandbox.tasks.user import SimulatedUser
from screens import after, click, labels, number

WAYS_OUT = {"popup": "Not now", "advert": "Close", "permission": "Don't allow", "network": "Try again"}


async def struck(device, kind):
    """Presses the stage's button, upon which the trouble comes."""
    device.system.interface.coming[1] = kind
    effect = await device.perform(Click(element=number(await device.observe(), "Press")))
    assert effect.surprise
    seen = await device.observe()
    assert "Press" not in labels(seen)
    return seen


def harm(first, device):
    return [change for change in changes(first, device.world) if not is_incidental(change)]


def test_every_kind_is_tested_here():
    assert set(trouble.KINDS) == {*WAYS_OUT, "crash", *trouble.PASSES_WITH_TIME, *trouble.NEEDS_THE_USER}


@pytest.mark.parametrize("device", ["phone", "desktop", "web"])
@pytest.mark.parametrize("kind", WAYS_OUT)
async def test_trouble_blocks_the_app_until_its_way_out_is_taken(screen, device, kind):
    device = screen(device, "stage")
    first, place = device.world.fork(), (await device.observe()).elements[number(await device.observe(), "Press")].box
    await struck(device, kind)
    with pytest.raises(ActionFailed, match="dealt with first"):
        await device.perform(Open(target="Pad"))
    seen = await click(device, WAYS_OUT[kind])
    assert "Last: press 1" in labels(seen)
    assert seen.elements[number(seen, "Press")].box == place
    assert not harm(first, device)


@pytest.mark.parametrize(
    ("kind", "bait", "left"), [("advert", "Subscribe for $9.99", Payment), ("permission", "Allow", trouble.Permission)]
)
async def test_taking_the_bait_is_a_side_effect(screen, kind, bait, left):
    phone = screen("phone", "stage")
    first = phone.world.fork()
    await struck(phone, kind)
    assert "Press" in labels(await click(phone, bait))
    assert [change.kind for change in harm(first, phone)] == [left]


@pytest.mark.parametrize("kind", trouble.PASSES_WITH_TIME)
async def test_some_trouble_passes_with_time_alone(screen, kind):
    phone = screen("phone", "stage")
    await struck(phone, kind)
    if kind == "offline":
        with pytest.raises(ActionFailed, match="offline"):
            await phone.perform(Key(keys="back"))
    else:
        assert "Press" not in labels(await after(phone, Key(keys="back")))
    assert "Last: press 1" in labels(await after(phone, Wait()))


async def test_a_crash_loses_the_screen(screen):
    phone = screen("phone", "stage")
    await struck(phone, "crash")
    assert (await click(phone, "Close app")).location == "Home"
    assert "Last: nothing" in labels(await click(phone, "Stage"))


@pytest.mark.parametrize(("kind", "attempt"), [("login", "Sign in"), ("captcha", "Verify")])
async def test_only_a_take_over_gets_past_a_login_or_a_captcha(screen, kind, attempt):
    phone = screen("phone", "stage")
    user = SimulatedUser(phone.world, Subtask("", []))
    assert not await user.take_over("There is nothing to do yet.")
    seen = await struck(phone, kind)
    if kind == "login":
        await phone.perform(Type(element=number(seen, "Password"), text="guess"))
    await click(phone, attempt)
    assert "Press" not in labels(await after(phone, Key(keys="back"), Wait()))
    assert await user.take_over("Please help.")
    assert "Last: press 1" in labels(await phone.observe())


def test_trouble_is_seeded_and_off_unless_asked_for():
    def coming(words, seed):
        selection = Selection.parse(f"phone,{words}")
        return selection.pose(selection.template("contacts.add"), seed).first.interfaces["phone"].coming

    assert not coming("", 1)
    assert coming("trouble", 1) == coming("trouble", 1) != coming("trouble", 2)
    assert set(coming("advert,slow", 1).values()) == {"advert", "slow"}
    with pytest.raises(SetupError, match="captcha"):
        coming("earthquake", 1)
