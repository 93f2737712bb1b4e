#!/usr/bin/env python3
"""Writes src/providers/models.txt from LiteLLM's table of models and prices (MIT licence).

    scripts/catalogue.py model_prices_and_context_window_backup.json

That file is part of the Python package `litellm`.
"""

import datetime
import json
import re
import sys
from pathlib import Path
from typing import Any

Row = dict[str, Any]

PROVIDERS = {
    **{name: name for name in ("anthropic", "openai", "gemini", "deepseek", "xai", "mistral", "groq", "moonshot")},
    **{name: name for name in ("zai", "openrouter", "azure")},
    "together_ai": "together",
    "bedrock_converse": "bedrock",
    "bedrock_mantle": "bedrock",
    "vertex_ai-anthropic_models": "vertex",
    "vertex_ai-language-models": "vertex",
}
NOT_FOR_CODE = re.compile(r"^ft:|audio|realtime|search|-tts|robotics|voxtral|@default|-beta|-gv2|\d{4}-\d\d-\d\d$")
# Bedrock has each of hundreds of models once for each region; these are the ones with routes that adze speaks.
ON_BEDROCK = re.compile(r"((global|us|eu)\.)?(anthropic|openai)\.[^/]+")
LEVELS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"]
PRICES = {
    "input_price": "input_cost_per_token",
    "output_price": "output_cost_per_token",
    "cached_price": "cache_read_input_token_cost",
    "cache_write_price": "cache_creation_input_token_cost",
}
# From the vendor's own pages. A row of the table takes the place of one here.
NEWER_THAN_THE_TABLE: dict[tuple[str, str], Row] = {
    ("anthropic", "claude-sonnet-5-6"): {
        "context_window": 1_000_000,
        "max_output_tokens": 128_000,
        "input_price": 2,
        "output_price": 10,
    },
    ("anthropic", "claude-opus-5-6"): {"input_price": 4, "output_price": 20},
}


def prices(entry: Row, suffix: str = "") -> Row:
    found = {ours: entry[theirs + suffix] * 1e6 for ours, theirs in PRICES.items() if theirs + suffix in entry}
    return {name: json.loads(f"{price:.6g}") for name, price in found.items()}


def efforts(entry: Row) -> list[str]:
    """Empty unless the table is sure, since a level that it wrongly left out could never be chosen."""
    if "reasoning_effort_levels" in entry:
        return [level for level in LEVELS if level in entry["reasoning_effort_levels"]]
    known = [level for level in LEVELS if entry.get(f"supports_{level}_reasoning_effort", True)]
    return known if known != LEVELS else []


def facts(entry: Row) -> Row:
    thresholds = [int(m[1]) for key in entry if (m := re.fullmatch(r"input_cost_per_token_above_(\d+)k_tokens", key))]
    tiers = [{"above": n * 1000} | prices(entry, f"_above_{n}k_tokens") for n in sorted(thresholds)]
    more = {
        "context_window": entry.get("max_input_tokens"),
        "max_output_tokens": entry.get("max_output_tokens"),
        "tiers": tiers,
        "efforts": efforts(entry),
    }
    return prices(entry) | {name: value for name, value in more.items() if value}


def main() -> None:
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    rows = dict(NEWER_THAN_THE_TABLE)
    for key, entry in json.loads(Path(sys.argv[1]).read_text()).items():
        provider = PROVIDERS.get(entry.get("litellm_provider"))
        name = key.removeprefix(entry.get("litellm_provider", "").split("-")[0] + "/")
        usable = entry.get("supports_function_calling") and entry.get("mode") in ("chat", "responses")
        if not provider or not usable or entry.get("deprecation_date", "9") <= today or NOT_FOR_CODE.search(name):
            continue
        if (provider == "bedrock" and not ON_BEDROCK.fullmatch(name)) or (provider == "azure" and "/" in name):
            continue
        rows[provider, name] = facts(entry)
    lines = [f"# {today}. Written by scripts/catalogue.py, from LiteLLM's table (MIT licence, Berri AI)."]
    lines += [f"{key[0]} {key[1]} {json.dumps(rows[key], separators=(',', ':'))}" for key in sorted(rows)]
    (Path(__file__).resolve().parents[1] / "src/providers/models.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
