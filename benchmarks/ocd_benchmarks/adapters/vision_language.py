"""Models of transformers that answer a question about a picture in words."""

from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image

from ocd_benchmarks.adapters.interface import Reply
from ocd_benchmarks.adapters.networks import Network
from ocd_benchmarks.devices import Hardware

MOST_NEW_TOKENS = 32
GREEDY = {"do_sample": False, "num_beams": 1, "max_new_tokens": MOST_NEW_TOKENS}


class VisionLanguageModel(Network):
    """A chat model, or one that takes a bare question as BLIP does. Decoding is greedy."""

    kind = "vision-language"
    default_view = "marked"
    reads_questions = True

    def __init__(self, source: str, net: Any, processor: Any, hardware: Hardware) -> None:
        self._processor, self._template = processor, getattr(processor, "chat_template", None)
        super().__init__(source, net, hardware, [processor.image_processor.to_json_string(), self._template, GREEDY])
        self.follows_instructions = bool(self._template)
        self._yes, self._no = self._tokens_for("yes"), self._tokens_for("no")

    def replies(self, images: Sequence[Image.Image], questions: Sequence[str]) -> list[Reply]:
        return [self._reply(image, question) for image, question in zip(images, questions, strict=True)]

    def _reply(self, image: Image.Image, question: str) -> Reply:
        inputs = self._inputs(image, question).to(self.hardware.device)
        output = self.net.generate(**inputs, **GREEDY, output_logits=True, return_dict_in_generate=True)
        text = self._processor.tokenizer.decode(output.sequences[0, -len(output.logits) :], skip_special_tokens=True)
        p_yes = None
        if self._yes and self._no:
            yes, no = (self.finite(output.logits[0][0, tokens]).logsumexp(0) for tokens in (self._yes, self._no))
            p_yes = float(torch.sigmoid(yes - no))
        return Reply(text.strip(), p_yes)

    def _inputs(self, image: Image.Image, question: str) -> Any:
        if not self._template:
            return self._processor(images=image, text=question, return_tensors="pt")
        content = [{"type": "image", "image": image}, {"type": "text", "text": question}]
        return self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        )

    def _tokens_for(self, word: str) -> list[int]:
        """The single tokens that spell `word`, in any letter case, with or without a space before it."""
        tokenizer = self._processor.tokenizer
        spellings = (space + form for space in ("", " ") for form in (word, word.title(), word.upper()))
        tokens = {tokenizer.encode(spelling, add_special_tokens=False)[-1] for spelling in spellings}
        return sorted(token for token in tokens if tokenizer.decode([token]).strip().lower() == word)
