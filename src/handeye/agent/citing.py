"""An answer may cite only pages that the model has had before it."""

from handeye.agent.claims import Claim
from handeye.core.citations import bare, cited, is_among
from handeye.core.errors import ActionFailed


async def cites_only_what_was_read(claim: Claim) -> bool:
    """What is read in the batch that finishes does not count: the answer was written before it."""
    situation = claim.situation
    sources = [source for step in situation.steps for result in step.results for source in result.sources]
    pages = {situation.observation.location, *(step.observation.location for step in situation.steps)}
    pages |= {url for source in sources for url in (source.url, source.asked_as)}
    if unread := dict.fromkeys(bare(address) for address in cited(claim.answer) if not is_among(address, pages)):
        raise ActionFailed(
            f"The task is not over. The answer cites what you had not read when you wrote it: {' '.join(unread)}\n"
            "Read those pages and then answer, or leave out the addresses and what rests on them."
        )
    return False
