"""How the benchmarks start adze and its peers: headless, asking nothing, with a home of their own."""

import json
import os
from pathlib import Path

ADZE = os.environ.get("ADZE", str(Path(__file__).resolve().parents[1] / "build/release/adze"))


def environment(home: Path, key: str = "none") -> dict[str, str]:
    return {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "PI_OFFLINE": "1", "ADZE_API_KEY": key}


def adze(url: str, model: str = "scripted") -> list[str]:
    """Like the others, it wants the prompt as one more argument."""
    return [ADZE, "--yolo", "--json", "--base-url", url, "--model", model, "-p"]


def pi(
    program: Path, home: Path, url: str, model: str = "scripted", key: str = "none", max_tokens: int = 16384
) -> list[str]:
    folder = home / ".pi/agent"
    folder.mkdir(parents=True, exist_ok=True)
    bench = {
        "api": "openai-completions",
        "baseUrl": url,
        "apiKey": key,
        "models": [{"id": model, "maxTokens": max_tokens}],
    }
    (folder / "models.json").write_text(json.dumps({"providers": {"bench": bench}}))
    return [str(program), "--provider", "bench", "--model", model, "--mode", "json", "-p"]


def codex(program: Path, url: str) -> list[str]:
    settings = [
        'model_provider="bench"',
        f'model_providers.bench={{name="bench", wire_api="responses", base_url="{url}"}}',
        "analytics.enabled=false",
        "features.plugins=false",
        "check_for_update_on_startup=false",
    ]
    flags = [word for setting in settings for word in ("-c", setting)]
    return [str(program), "exec", "--json", "-m", "scripted", "--sandbox", "danger-full-access", *flags]
