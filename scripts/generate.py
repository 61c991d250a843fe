"""Rewrites the files that follow from declarations. A test fails if one has drifted."""

import hashlib
import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cpo_plugin.host.registration import OLDER_HOSTS, hooks_table

ROOT = Path(__file__).resolve().parent.parent


def hooks_json() -> str:
    return json.dumps({"modules": ["./register.ts"], "hooks": hooks_table()}, indent=2) + "\n"


def older_hooks_json(release: str) -> str:
    table = hooks_table()
    known = {hook: table[hook] for hook in OLDER_HOSTS[release].split()}
    return json.dumps({"hooks": known}, indent=2) + "\n"


def requirements() -> str:
    options = ("--frozen", "--no-dev", "--no-emit-project", "--no-header", "--no-annotate")
    pins = subprocess.run(
        ["uv", "export", *options], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout
    return f"# runtime {hashlib.sha256(pins.encode()).hexdigest()[:12]}\n{pins}"


GENERATED: dict[str, Callable[[], str]] = {
    "hooks/hooks.json": hooks_json,
    **{f"hooks/older/{each}.json": partial(older_hooks_json, each) for each in OLDER_HOSTS},
    "hooks/requirements.txt": requirements,
}

if __name__ == "__main__":
    for name, generate in GENERATED.items():
        (ROOT / name).write_text(generate(), encoding="utf-8")
