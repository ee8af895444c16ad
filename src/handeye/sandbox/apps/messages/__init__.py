"""Text messages."""

from handeye.sandbox.apps.messages.data import TextMessage, app
from handeye.sandbox.apps.messages.tasks import reading, receive, sending, stating

__all__ = ["TextMessage", "app", "reading", "receive", "sending", "stating"]
