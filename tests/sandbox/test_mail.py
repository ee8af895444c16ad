from dataclasses import replace

import pytest

from handeye.core.errors import ActionFailed
from handeye.sandbox.apps.mail.data import Email, addresses, listing, outgoing
from handeye.sandbox.apps.mail.tools import move_mail, read_mail, search_mail, send_mail
from handeye.sandbox.world import Variant, World


@pytest.fixture
def world():
    return World(Variant.of(1, language="en"))


def test_addresses_are_split_in_either_script_and_not_repeated(world):
    assert addresses(world, " A@post.test，b@post.test; a@post.test, ") == ("a@post.test", "b@post.test")


@pytest.mark.parametrize(("to", "subject"), [("Ada Berg", "Hi"), ("a@post", "Hi"), ("", "Hi"), ("a@post.test", " ")])
def test_a_faulty_email_is_not_sent(world, to, subject):
    before = len(world[Email])
    with pytest.raises(ActionFailed, match="Nothing was sent"):
        send_mail(world, to, subject, "")
    assert len(world[Email]) == before


def test_a_search_from_the_inbox_covers_all_but_spam_and_trash(world):
    for folder in ("inbox", "archive", "spam", "trash"):
        world.add(replace(outgoing(world, (), "Zebra crossing", ""), folder=folder))
    assert {mail.folder for mail in listing(world, "inbox", "CROSSING zebra")} == {"inbox", "archive"}
    assert [mail.folder for mail in listing(world, "trash", "zebra")] == ["trash"]


def test_tools_send_find_read_and_move(world):
    send_mail(world, "a@post.test", "Zebra", "Stripes")
    (found,) = search_mail(world, "zebra", "sent")
    assert read_mail(world, found["id"])["body"] == "Stripes"
    move_mail(world, found["id"], "archive")
    assert (search_mail(world, "zebra", "sent"), search_mail(world, "zebra", "archive")) == ([], [found])
    with pytest.raises(ActionFailed, match="no email"):
        read_mail(world, 1)
