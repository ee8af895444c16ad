"""Plaza, a social network."""

from handeye.sandbox.apps.social.data import Member, app, others
from handeye.sandbox.apps.social.tasks import counting, following, namesake, posting

__all__ = ["Member", "app", "counting", "following", "namesake", "others", "posting"]
