"""A causal language model from Hugging Face, prompted to describe one object."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from pipeline.errors import PipelineError, expect
from pipeline.words.tokens import END, Tokens

EXAMPLES = """Each object is described in a short phrase.

Object: yellow (colour), small (size), cup (type)
Phrase: the small yellow cup

Object: striped (pattern), cat (type)
Phrase: the striped cat

Object: black (colour), wooden (material), box (type)
Phrase: the black wooden box

"""
CACHED_PROMPTS = 32
_ENDS = re.compile(r"\s*[\n.]\s*")


def few_shot_prompt(referent: Mapping[str, str]) -> str:
    listed = ", ".join(f"{value} ({name})" for name, value in sorted(referent.items()))
    return f"{EXAMPLES}Object: {listed}\nPhrase:"


class HuggingFaceModel:
    """A `LanguageModel` whose description ends at a full stop or a line break.

    Args:
        name: a causal model's name on the hub, or its folder. No code of its own is run.
        prompt: from an object, {attribute: value}, to the text that its description continues.
    """

    def __init__(
        self, name: str, prompt: Callable[[Mapping[str, str]], str] = few_shot_prompt
    ) -> None:
        self.prompt = expect(prompt, Callable, "prompt", "a function")
        try:
            import torch
            from transformers import AutoModelForCausalLM, AutoTokenizer
        except ImportError:
            raise PipelineError('Hugging Face models need `pip install ".[hf]"`') from None
        try:
            self._tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._model: Any = AutoModelForCausalLM.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False, use_safetensors=True
            )
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise PipelineError(f"{name}: cannot be loaded ({cause}); check the name") from None
        numbers = range(len(self._tokenizer))
        texts = self._tokenizer.batch_decode([[number] for number in numbers])
        special = set(self._tokenizer.all_special_ids)
        self._ends = [n for n in numbers if n in special or _ENDS.fullmatch(texts[n])]
        self._others = sorted({*numbers} - {*self._ends})
        self._tokens = self._tokenizer.convert_ids_to_tokens(self._others)
        self._prompted = lru_cache(CACHED_PROMPTS)(self._read_prompt)

    def next_token(self, referent: Mapping[str, str], prefix: Tokens) -> dict[str, float]:
        """{token: log probability} after the tokens of `prefix`, in a description of `referent`."""
        import torch

        memory, last = self._prompted(self.prompt(referent))
        numbers = [last, *self._tokenizer.convert_tokens_to_ids(list(prefix))]
        with torch.inference_mode():
            scores = self._model(torch.tensor([numbers]), cache=memory).logits[0, -1]
            memory.crop(-len(numbers))  # back to the prompt, for the next call
        logs = scores.log_softmax(0)
        found = dict(zip(self._tokens, logs.numpy()[self._others].tolist()))
        return found | {END: logs[self._ends].logsumexp(0).item()}

    def split(self, text: str) -> list[str]:
        """The model's own tokens for a `text` that follows the prompt."""
        words = text.strip().rstrip(".").split()
        return self._tokenizer.tokenize(" " + " ".join(words)) if words else []

    def join(self, tokens: Sequence[str]) -> str:
        """The text that these `tokens` make."""
        return self._tokenizer.convert_tokens_to_string(list(tokens)).strip()

    def _read_prompt(self, prompt: str) -> tuple[Any, int]:
        """What the model remembers of all but the prompt's last token, and that token."""
        import torch
        from transformers import DynamicCache

        *numbers, last = self._tokenizer.encode(prompt)
        if not numbers:
            raise PipelineError(f"the prompt {prompt!r} is too short; give it two tokens or more")
        with torch.inference_mode():
            memory = DynamicCache()
            self._model(torch.tensor([numbers]), cache=memory)
        return memory, last
