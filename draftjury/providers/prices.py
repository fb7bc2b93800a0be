"""What a request costs: its tokens, counted without a tokenizer, at the stated or the listed price."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from draftjury.frozen import Json
from draftjury.providers.calls import Usage
from draftjury.providers.replies import items
from draftjury.providers.route import Joined
from draftjury.providers.settings import Price

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_LETTERS_AND_SPACE = (string.ascii_letters + " ").encode()
PROMPT_FIELDS = ("system", "messages", "input", "state")
_SYSTEM_ROLES = ("system", "developer")
_BREAKPOINTS = {"cache_control", "prompt_cache_breakpoint"}
_LONG_TEXT = 1000
_TEMPLATE_TOKENS = 500
_USUAL_BYTES = 4
_USUAL_CACHE_RATES = {"cache_read": 0.1, "cache_write": 1.25}
"""As shares of the input's price, at the providers that are asked to cache."""


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from texts_in(child)


def prompt_text(body: Json) -> str:
    """What every server counts as input. Some leave out the schema or the questions."""
    return " ".join(texts_in([body.get(name) for name in PROMPT_FIELDS]))


def shared_text(body: Json) -> str:
    """The prompt as far as its cache breakpoint. Without one, as far as its last long text."""
    messages = items(body, "messages") or items(body, "input")
    system = [body.get("system"), *(each["content"] for each in messages if each["role"] in _SYSTEM_ROLES)]
    content: object = next((each["content"] for each in messages if each["role"] == "user"), [])
    parts = [{"text": text} for text in content.parts] if isinstance(content, Joined) else items(content)
    marked = [place + 1 for place, part in enumerate(parts) if not _BREAKPOINTS.isdisjoint(part)]
    long = [place for place, part in enumerate(parts) if len(part["text"]) > _LONG_TEXT]
    end = (marked or long or [0])[-1]
    return "".join([*texts_in(system), *(part["text"] for part in parts[:end])])


def bytes_per_token(model: str) -> float:
    """Anthropic's models overview gives 2.5 for the tokenizer that came with Opus 4.7, and 3.4 before it."""
    if "claude" not in model.lower():
        return _USUAL_BYTES
    version = re.search(r"claude\D*(\d+)(?:[-.](\d)(?!\d))?", model.lower())
    return 3.4 if version and (int(version[1]), int(version[2] or 0)) < (4, 7) else 2.5


def likely_tokens(text: str, density: float = _USUAL_BYTES) -> int:
    return int(len(_encoded(text)) / density)


def most_tokens(text: str, density: float) -> int:
    """Twice the likely tokens for letters, and one for every other byte."""
    data = _encoded(text)
    others = len(data.translate(None, _LETTERS_AND_SPACE))
    return int((len(data) - others) * 2 / density) + others + _TEMPLATE_TOKENS


def fewest_tokens(text: str) -> int:
    """A token for each word, or for each eight letters where words are long or unspaced."""
    words = text.split()
    return max(len(words), sum(map(len, words)) // 8)


def is_context_size(tokens: int) -> bool:
    """Whether a count sits at, or just under, a power of two such as a server would cut a prompt to."""
    return any(0 <= 2**power - tokens <= 4 for power in range(9, 21))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


@dataclass(frozen=True)
class Tariff:
    model: str
    declared: Price | Literal["free"] | None
    table: str | None
    """The provider's id in genai-prices. Without one, its table is found by address."""
    address: str
    context: dict[str, str] = field(default_factory=dict)
    """Request fields that change the price, such as a service tier."""
    marks_cache: bool = False

    def cost(self, usage: Usage, *, batched: bool, hour_writes: int = 0) -> float | None:
        """`hour_writes` counts the cache writes that last an hour, which Anthropic prices apart."""
        if self.declared == "free":
            return 0.0
        if self.declared is not None:
            return _declared_cost(self.declared, self._cache_rates, usage, hour_writes) * (
                0.5 if batched else 1
            )
        found = self._listed and self._calculate(usage, batched, hour_writes)
        return float(found.total_price) if found else None

    @property
    def context_window(self) -> int | None:
        return self._listed.model.context_window if self._listed else None

    @cached_property
    def _cache_rates(self) -> dict[str, float]:
        """What cached tokens cost as a share of others, for a stated price that leaves them out."""

        def listed(**cached: int) -> float:
            found = self._listed and self._calculate(Usage(input_tokens=1000, **cached), False, 0)
            return float(found.total_price) if found else 0

        if not (plain := listed()):
            return _USUAL_CACHE_RATES if self.marks_cache else dict.fromkeys(_USUAL_CACHE_RATES, 1)
        return {name: listed(**{f"{name}_tokens": 1000}) / plain for name in _USUAL_CACHE_RATES}

    @cached_property
    def _listed(self) -> "PriceCalculation | None":
        # Every hosted table's address is https, so a local server never loads the tables.
        hosted = self.table is not None or self.address.startswith("https://")
        return self._calculate(Usage(), False, 0) if hosted else None

    def _calculate(self, usage: Usage, batched: bool, hour_writes: int) -> "PriceCalculation | None":
        import genai_prices

        counts = {**usage.model_dump(), **({"cache_write_1h_tokens": hour_writes} if hour_writes else {})}
        used, context = genai_prices.Usage(**counts), {"processing": "batch"} if batched else self.context
        try:
            if self.table is None:
                return genai_prices.calc_price(
                    used, self.model, provider_api_url=self.address, price_context=context
                )
            return genai_prices.calc_price(used, self.model, provider_id=self.table, price_context=context)
        except (LookupError, ValueError):
            return None


def _declared_cost(price: Price, rates: dict[str, float], usage: Usage, hour_writes: int) -> float:
    read = price.input * rates["cache_read"] if price.cache_read is None else price.cache_read
    write = price.input * rates["cache_write"] if price.cache_write is None else price.cache_write
    millionths = (
        (usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens) * price.input
        + usage.cache_read_tokens * read
        + (usage.cache_write_tokens - hour_writes) * write
        + hour_writes * 2 * price.input
        + usage.output_tokens * price.output
    )
    return millionths / 1e6
