"""What tokens cost: from the settings where they say, and otherwise from genai-prices."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from draftjury.providers.calls import Usage
from draftjury.providers.settings import Price

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


@dataclass(frozen=True)
class Tariff:
    model: str
    declared: Price | Literal["free"] | None
    table: str | None
    """The provider's id in genai-prices. Without one, its table is found by address."""
    address: str
    context: dict[str, str] = field(default_factory=dict)
    """Request fields that change the price, such as a service tier."""

    def cost(self, usage: Usage, *, batched: bool, hour_writes: int = 0) -> float | None:
        """`hour_writes` counts the cache writes that last an hour, which Anthropic prices apart."""
        if self.declared == "free":
            return 0.0
        if self.declared is not None:
            return _declared_cost(self.declared, usage, hour_writes) * (0.5 if batched else 1)
        found = self._listed and self._calculate(usage, batched, hour_writes)
        return float(found.total_price) if found else None

    @property
    def context_window(self) -> int | None:
        return self._listed.model.context_window if self._listed else None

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


def _declared_cost(price: Price, usage: Usage, hour_writes: int) -> float:
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    millionths = (
        (usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens) * price.input
        + usage.cache_read_tokens * read
        + (usage.cache_write_tokens - hour_writes) * write
        + hour_writes * 2 * price.input
        + usage.output_tokens * price.output
    )
    return millionths / 1e6
