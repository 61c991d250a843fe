"""Rewrites the files that follow from declarations. With --check, only names those that drifted."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import reference
import self_bundle

from cpo_plugin.agents.claude.registration import OLDER_HOSTS, hooks_table
from cpo_plugin.agents.claude_style import ClaudeStyleHost
from cpo_plugin.agents.codex.adapter import Codex
from cpo_plugin.agents.copilot.adapter import Copilot
from cpo_plugin.agents.launch import plugin_command
from cpo_plugin.agents.registry import FOLDERS
from cpo_plugin.agents.setup import hook_files
from cpo_plugin.cli.commands.schema import SCHEMAS

ROOT = Path(__file__).resolve().parent.parent


def hooks_json() -> str:
    return json.dumps({"modules": ["./register.ts"], "hooks": hooks_table()}, indent=2) + "\n"


def older_hooks_json(release: str) -> str:
    table = hooks_table()
    known = {hook: table[hook] for hook in OLDER_HOSTS[release].split()}
    return json.dumps({"hooks": known}, indent=2) + "\n"


def agent_hooks_json(host: ClaudeStyleHost, **header: int) -> str:
    table = hook_files.hooks_table(host, plugin_command)
    return json.dumps({**header, "hooks": table}, indent=2) + "\n"


def agent_manifest(agent: str) -> str:
    """Claude Code's manifest, with this agent's own hooks."""
    manifest = json.loads((ROOT / ".claude-plugin/plugin.json").read_text("utf-8"))
    return json.dumps(manifest | {"hooks": f"./hooks/{agent}.json"}, indent=2) + "\n"


def requirements() -> str:
    options = ("--frozen", "--no-dev", "--no-emit-project", "--no-header", "--no-annotate")
    pins = subprocess.run(
        ["uv", "export", *options], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout
    return f"# runtime {hashlib.sha256(pins.encode()).hexdigest()[:12]}\n{pins}"


def schema_json(kind: str) -> str:
    return json.dumps(SCHEMAS[kind](), indent=1) + "\n"


GENERATED: dict[str, Callable[[], str]] = {
    "hooks/hooks.json": hooks_json,
    **{f"hooks/older/{each}.json": partial(older_hooks_json, each) for each in OLDER_HOSTS},
    "hooks/codex.json": partial(agent_hooks_json, Codex(FOLDERS)),
    "hooks/copilot.json": partial(agent_hooks_json, Copilot(FOLDERS), version=1),
    ".codex-plugin/plugin.json": partial(agent_manifest, "codex"),
    ".github/plugin/plugin.json": partial(agent_manifest, "copilot"),
    "policies/self.toml": self_bundle.text,
    "hooks/requirements.txt": requirements,
    **{f"schema/{kind}.json": partial(schema_json, kind) for kind in SCHEMAS},
    **{f"docs/reference/{name}.md": page for name, page in reference.PAGES.items()},
}


def main() -> None:
    texts = {ROOT / name: generate() for name, generate in GENERATED.items()}
    stale = [p for p, text in texts.items() if not p.exists() or p.read_text("utf-8") != text]
    if stale and "--check" in sys.argv:
        sys.exit(f"Out of date: {', '.join(path.name for path in stale)}. Run `just generate`.")
    for path in stale:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(texts[path], encoding="utf-8")


if __name__ == "__main__":
    main()
