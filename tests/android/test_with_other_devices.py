"""One run on a phone, a virtual desktop and a browser."""

import handeye
from desktops import install_app
from local_site import Response
from playing import FINISH, call, says, statuses

# An editor that opens the workspace's list. Its one button adds a line and saves.
EDITOR = """
import gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk

def sign(button):
    with open("list 茶.txt", "a") as file:
        file.write(" desktop")
    button.set_label("Signed")

button = Gtk.Button(label="Sign")
button.connect("clicked", sign)
Gtk.Window(title=open("list 茶.txt").read(), child=button).show_all()
Gtk.main()
"""
PAGE = """<input type=file onchange="fetch('/in', {method: 'POST', body: files[0]})"><a href=/out>Get</a>"""


async def test_a_file_goes_from_a_phone_through_a_desktop_and_a_browser_and_back(phone, site, tmp_path, monkeypatch):
    name = "list 茶.txt"
    phone.transport.path(f"sdcard/Download/{name}").write_text("phone")
    (tmp_path / "editor.py").write_text(EDITOR)
    install_app(monkeypatch, tmp_path, "Editor", "/usr/bin/python3", str(tmp_path / "editor.py"))
    attachment = {"Content-Disposition": "attachment; filename=done.txt"}
    site.add(lambda _: Response(site.hits_of("/in")[0].body + b" browser", headers=attachment), "/out")
    script = [
        says(call("copy_from_android", path=f"Download/{name}"), call("switch", device="desktop:virtual")),
        says(call("open", target="Editor")),
        says(call("click", point=[500, 500])),
        says(call("switch", device="browser")),
        says(call("upload", element=0, paths=[name])),
        says(call("click", element=1)),
        says(call("switch", device="android")),
        says(call("upload", paths=["done.txt"])),
        FINISH,
    ]
    options = {"runs_dir": tmp_path / "runs", "approve": "all", "start": site.add(PAGE)}
    async with handeye.Agent(handeye.Scripted(script), **options) as agent:
        run = await agent.run("Pass it on.", ["android", "desktop:virtual", "browser"])
    assert {status for step in run.steps for status in statuses(step)} == {"ok"}, [step.results for step in run.steps]
    devices = [step.observation.device for step in run.steps]
    assert devices == ["android", *["desktop:virtual"] * 3, *["browser"] * 3, "android", "android"]
    assert phone.transport.path("sdcard/Download/done.txt").read_text() == "phone desktop browser"


async def test_start_goes_to_a_phone_that_is_named_only_for_the_run(phone, tmp_path):
    async with handeye.Agent(handeye.Scripted([FINISH]), runs_dir=tmp_path, start="Contacts") as agent:
        run = await agent.run("Look.", "android")
    assert run.steps[0].observation.location == "test.sandbox.contacts"
