"""Mail."""

from handeye.sandbox.apps.mail.data import Email, app
from handeye.sandbox.apps.mail.legs import forwarding, moving, reading, receive, replying, saving, sending

__all__ = ["Email", "app", "forwarding", "moving", "reading", "receive", "replying", "saving", "sending"]
