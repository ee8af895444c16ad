from handeye.assembly.doctor.devices import prove_device
from handeye.assembly.settings import Settings
from screens import labels


async def test_a_persons_desktop_is_proved_without_touching_their_app(person):
    await person.app()
    assert "a click and a key arrived" in await prove_device("desktop", Settings())
    _, seen = await person.hand_over()
    assert "Last: nothing" in labels(seen)
    assert not any(each.value for each in seen.elements if each.label == "Name")
    assert not person.held()
