"""Messages to the tensors that a transformers model takes."""

import itertools
import re
from typing import Any

from tokenizers import normalizers
from transformers import PROCESSOR_MAPPING, BatchFeature, PreTrainedConfig

from handeye.core.messages import Message
from handeye.models.text import well_formed

# A Unicode noncharacter. Special tokens are found before text is normalised, so one that has this mark inside is
# missed; the mark is then removed, and the model reads exactly the letters that were on the screen.
_MARK = "\ufdd0"


class Prompter:
    def __init__(self, source: str, config: PreTrainedConfig) -> None:
        self.processor = _without_video(PROCESSOR_MAPPING[type(config)]).from_pretrained(source)
        self.tokenizer = self.processor.tokenizer
        self._chat_template = self.processor.chat_template or self.tokenizer.chat_template
        if not self._chat_template:
            raise ValueError("it has no chat template")
        backend = self.tokenizer.backend_tokenizer
        steps = [normalizers.Replace(_MARK, ""), *([backend.normalizer] if backend.normalizer else [])]
        backend.normalizer = normalizers.Sequence(steps)
        special = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        self._special_start = re.compile(f"(?={'|'.join(map(re.escape, special))}).")
        # Processors that cut an image into tiles first enlarge it to fill this edge, which only costs time.
        images = self.processor.image_processor
        self._tiled_edge = images.size["longest_edge"] if getattr(images, "do_image_splitting", False) else None

    def encode(self, messages: tuple[Message, ...]) -> BatchFeature:
        chat = [{"role": message.role, "content": self._content(message)} for message in messages]
        text = self.processor.apply_chat_template(chat, chat_template=self._chat_template, add_generation_prompt=True)
        images = [frame.image() for message in messages for frame in message.frames]
        options = {}
        if self._tiled_edge:
            options["do_resize"] = False
            for image in images:
                image.thumbnail((self._tiled_edge, self._tiled_edge))
        inputs: BatchFeature = self.processor(
            text=[text], images=images or None, add_special_tokens=False, return_tensors="pt", **options
        )
        return inputs

    def _content(self, message: Message) -> list[dict[str, str]]:
        content = []
        for is_text, parts in itertools.groupby(message.parts or ("",), lambda part: isinstance(part, str)):
            if is_text:
                text = well_formed("".join(map(str, parts)))
                content.append({"type": "text", "text": self._special_start.sub(rf"\g<0>{_MARK}", text)})
            else:
                content += [{"type": "image"} for _ in parts]
        return content


def _without_video(processor: Any) -> Any:
    """The processor class less its video part, which is never used and would need torchvision."""
    parts = [part for part in processor.get_attributes() if part != "video_processor"]
    return type(processor.__name__, (processor,), {"get_attributes": classmethod(lambda _: parts)})
