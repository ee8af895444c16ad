"""What a message would carry besides its words. No device states that, so any sign of a file counts."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from handeye.agent.gate.words import plain
from handeye.assistant.gates.addresses import FILE_ENDINGS
from handeye.assistant.steps import Enclosure
from handeye.core import actions
from handeye.core.observation import Observation, Target
from handeye.core.trajectory import ActionResult

_FILE = re.compile(rf"\S\.({FILE_ENDINGS}|zip|gif|heic|webp|mp[34]|json|eml|vcf)(?![a-z\d])", re.IGNORECASE)
_ADDS = re.compile(
    r"attach(?!ment)|paperclip|(add|insert) (\w+ )?(attachment|file|photo|image)|gallery|添加附件|相册", re.I
)
_HOLDS = re.compile(r"(remove|delete) (\w+ )?(attachment|file|photo|image)|(移除|删除)(附件|图片)", re.IGNORECASE)
_CARRIES = re.compile(r"attachments?|附件", re.IGNORECASE)


@dataclass
class Attachments:
    """Those of the message that is being written. A form may not show them all, so adding one is remembered."""

    approved: Collection[Enclosure] = ()
    uploaded: list[Enclosure | None] = field(default_factory=list)
    pickings: int = 0

    def note(self, result: ActionResult, workspace: Path) -> None:
        action, target = result.action, result.target or Target()
        if result.status != "ok":
            return
        if result.ruling.risk == "send":
            self.uploaded, self.pickings = [], 0
        elif isinstance(action, actions.Upload):
            self.uploaded += [Enclosure.of(workspace / path) for path in action.paths]
        elif isinstance(action, actions.Click):
            self.pickings += bool(_ADDS.search(f"{target.label} {target.hints}"))

    def are(self, files: Collection[str], words: Collection[str], target: Target, screen: Observation) -> bool:
        """Whether just these files go with it, with the approved contents. Its own `words` may name any."""

        def without(text: str, known: Collection[str]) -> str:
            for each in sorted(known, key=len, reverse=True):
                text = text.replace(each, " ")
            return text

        files = set(map(plain, files))
        labels = [without(plain(each.label), words) for each in screen.elements]
        named = {
            next((name for name in files if f"{label} ".startswith(f"{name} ")), label)
            for label in labels
            if _FILE.search(label)
        }
        return (
            named <= files
            and self._has_uploaded(files)
            and not any(_FILE.search(without(text, {*files, *words})) for text in (plain(target.context), *labels))
            and max(self.pickings, sum(bool(_HOLDS.search(label)) for label in labels)) <= len(files)
            and not any("checked" in each.states and _CARRIES.search(each.label) for each in screen.elements)
        )

    def _has_uploaded(self, files: set[str]) -> bool:
        """What is picked on a device cannot be read. A browser reads a file only on sending, so it is read again."""
        now = [each for each in self.uploaded if each and each == Enclosure.of(each.path)]
        approved = {(plain(each.path.name), each.digest) for each in self.approved}
        sent = {(plain(each.path.name), each.digest) for each in now}
        return len(now) == len(self.uploaded) and sent <= approved and {name for name, _ in sent} == files
