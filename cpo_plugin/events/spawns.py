"""The subagents that a workflow or a skill would start."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import PurePath

from cpo_plugin.events.actions import AgentSpawn
from cpo_plugin.events.model import Session
from cpo_plugin.system import places
from cpo_plugin.system.files import read_text

DEFAULT_TYPE = "general-purpose"

_STRING = r"""(?s)\s*(["'`])((?:\\.|(?!\1)[^\\])*+)\1"""
_FRONT_MATTER = r"(?s)\s*---[ \t]*\r?\n(.*?)\n---(.*)"


def workflow_script(session: Session, name: str) -> str | None:
    """The text of a saved workflow, or None if it is built in or can't be found."""
    for folder in _claude_folders(session):
        for path in glob.glob(glob.escape(f"{folder}/workflows/{name}") + ".*"):
            return read_text(path)
    return None


def in_workflow(script: str | None) -> list[AgentSpawn]:
    """One for each `agent(…)` in the script's text, however often it would run."""
    if script is None:
        return [AgentSpawn(type=DEFAULT_TYPE, prompt="", background=True)]
    head, *calls = re.split(r"(?<![\w$])agent\s*\(", script)
    spawns = [spawn for call in calls for spawn in _in_call(call)]
    # Options may be set apart from the call, and `agent` may be passed on or another script run.
    indirect = re.search(r"[=(,]\s*agent\s*[),;\n]|\bworkflow\s*\(", script)
    if indirect or (calls and _options(head, "agentType") + _options(head, "model")):
        spawns += _in_call(head)
    return spawns


def _in_call(source: str) -> Iterator[AgentSpawn]:
    literal = re.match(_STRING, source)
    prompt = literal[2] if literal else source.partition("\n")[0]
    models: list[str | None] = [*dict.fromkeys(_options(source, "model"))] or [None]
    types = [*dict.fromkeys(_options(source, "agentType"))] or [DEFAULT_TYPE]
    for kind in types:
        yield AgentSpawn(type=kind, prompt=prompt, model=models[0], background=True)
    for model in models[1:]:
        yield AgentSpawn(type=types[0], prompt=prompt, model=model, background=True)


def _options(source: str, key: str) -> list[str]:
    """The values given to an option. One that is computed keeps its source text."""
    return re.findall(rf"""\b{key}["']?\s*:\s*["'`]?([\w$.:@\[\]-]+)""", source)


def in_skill(session: Session, name: str, args: str) -> list[AgentSpawn]:
    """The subagent of a skill with `context: fork`. A skill with no file to read may be one."""
    texts = list(_skill_texts(session, name.strip().removeprefix("/")))
    if not texts:
        return [AgentSpawn(type=DEFAULT_TYPE, prompt=args, unknown=True)]
    for text in texts:
        header, body = _split(text)
        if header.get("context") == "fork":
            prompt = body.replace("$ARGUMENTS", args)
            kind = header.get("agent") or DEFAULT_TYPE
            return [AgentSpawn(type=kind, prompt=prompt, model=header.get("model"))]
    return []


def _skill_texts(session: Session, name: str) -> Iterator[str]:
    """Each skill or command that goes by this name: its file's, or the one in its front matter."""
    for folder, inner in _skill_homes(session, name):
        own = f"{folder}/skills/{inner}/SKILL.md"
        for path in (own, f"{folder}/commands/{inner.replace(':', '/')}.md"):
            if text := read_text(path):
                yield text
        if not os.path.exists(own):
            for path in glob.glob(f"{glob.escape(folder)}/skills/*/SKILL.md"):
                text = read_text(path) or ""
                if _split(text)[0].get("name") == inner:
                    yield text


def _skill_homes(session: Session, name: str) -> Iterator[tuple[str, str]]:
    """The folders that may hold the skill, each with the name that it has there."""
    for folder in _claude_folders(session):
        yield folder, name
    plugin, _, inner = name.rpartition(":")
    cache = glob.escape(f"{places.config_dir()}/plugins/cache")
    for folder in glob.glob(f"{cache}/*/{glob.escape(plugin) or '*'}/*"):
        yield folder, inner


def _claude_folders(session: Session) -> list[str]:
    start = PurePath(session.cwd)
    folders = [f"{folder}/.claude" for folder in (start, *start.parents, session.project)]
    return list(dict.fromkeys([*folders, places.config_dir()]))


def _split(text: str) -> tuple[dict[str, str], str]:
    """A Markdown file's one-line front matter values, and its body."""
    parts = re.match(_FRONT_MATTER, text)
    if not parts:
        return {}, text
    pairs = re.findall(r"""(?m)^["']?([\w-]+)["']?[ \t]*:[ \t]*["']?([^"'#\r\n]*)""", parts[1])
    return {key: value.strip() for key, value in pairs}, parts[2].strip()
