"""A sandbox in which the real Claude Code runs."""

import json
import subprocess
from pathlib import Path

from tests.lab.model import ScriptedModel, serving
from tests.lab.session import TIMEOUT_SECONDS, host_env, run_session
from tests.sandbox import Sandbox


class Lab(Sandbox):
    """Sessions load `plugin` with --plugin-dir; set it to None once the plugin is installed."""

    def __init__(self, folder, claude, plugin):
        super().__init__(folder)
        self.claude, self.plugin = claude, plugin
        self.data = self.home / ".claude/plugins/data/cpo-inline"

    def borrow(self, runtime):
        """Spares the plugin its first-run install."""
        self.data.mkdir(parents=True, exist_ok=True)
        (self.data / "runtime").symlink_to(runtime)

    def run(self, *script, tools="Bash,Write,Edit", args=(), **options):
        """`tools` need no permission prompt."""
        args = [*args, *(["--allowedTools", tools] if tools else [])]
        session = run_session(
            self.claude,
            self.project,
            script,
            home=self.home,
            plugin=self.plugin,
            args=args,
            **options,
        )
        self.session = session.id
        return session

    def resume(self, *script, args=(), **options):
        return self.run(*script, args=["--resume", self.session, *args], **options)

    def command(self, *argv, cwd=None, check=True):
        """As from the user's terminal."""
        with serving(ScriptedModel([])) as url:
            done = subprocess.run(
                argv,
                cwd=cwd or self.project,
                env=host_env(self.home, url),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=TIMEOUT_SECONDS,
            )
        assert not (check and done.returncode), done.stdout
        return done.stdout

    def git(self, *args, cwd=None):
        return self.command("git", *args, cwd=cwd)

    def cpo(self, *args, plugin=None, **options):
        return self.command((plugin or self.plugin) / "bin/cpo", *args, **options)

    def installed_copy(self):
        """The folder in which the host keeps the installed plugin."""
        listed = json.loads(self.command(self.claude, "plugin", "list", "--json"))
        (entry,) = (entry for entry in listed if entry["id"] == "cpo@cpo")
        return Path(entry["installPath"])

    def skill(self, name, text):
        header = f"---\nname: {name}\ndescription: The {name} skill\n---\n"
        self.write(f".claude/skills/{name}/SKILL.md", header + text)

    def processes(self):
        """Those that name this lab's home, as a worker does."""
        listing = self.command("ps", "-A", "-ww", "-o", "args=")
        return [line for line in listing.splitlines() if str(self.home) in line]
