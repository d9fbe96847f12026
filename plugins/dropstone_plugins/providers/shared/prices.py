"""What a reply cost."""

import sys
from collections.abc import Mapping
from dataclasses import replace

import anyio.to_thread

from dropstone import Model, Usage

PRICE_LISTS = {"gemini": "google"}  # where a preset has another name there


async def priced(model: Model, usage: Usage) -> Usage:
    """By the user's own prices, else the server's figure, else the published ones; else the cost stays unknown."""
    route = model.options
    counted = usage.input or usage.output
    if route.cost is not None and (counted or not any(route.cost.values())):
        return replace(usage, cost=_at_rates(usage, route.cost))
    if usage.cost is not None or not counted or not (route.hosted or route.url.startswith("https:")):
        return usage
    if "genai_prices.data" in sys.modules:
        return replace(usage, cost=_published(model, usage))
    return replace(usage, cost=await anyio.to_thread.run_sync(_published, model, usage))  # Loading them is slow.


def _at_rates(usage: Usage, rates: Mapping[str, float]) -> float:
    tokens = {name: getattr(usage, name) for name in ("input", "output", "cache_read", "cache_write")}
    tokens["input"] -= usage.cache_read + usage.cache_write
    return float(sum(number * rates.get(name, rates.get("input", 0)) for name, number in tokens.items())) / 1e6


def _published(model: Model, usage: Usage) -> float | None:
    import genai_prices

    route = model.options
    try:
        tokens = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
        )
        if route.hosted:
            price = genai_prices.calc_price(tokens, model.name, provider_id=PRICE_LISTS.get(route.preset, route.preset))
        else:
            price = genai_prices.calc_price(tokens, model.name, provider_api_url=route.url)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)
