"""Keeps released modules importable under their old names."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

# An old module, and the modules that now hold its contents.
MODULES = {
    "cli.catalog": "cli.commands.catalog",
    "cli.check": "cli.commands.check cli.checking cli.faults",
    "cli.completion": "cli.commands.completion",
    "cli.declarations": "cli.reference.declarations",
    "cli.disable": "cli.commands.disable",
    "cli.doctor": "cli.commands.doctor",
    "cli.doctor_host": "cli.agents.claude_checks",
    "cli.dry_run": "cli.explaining.dry_run",
    "cli.enable": "cli.commands.enable",
    "cli.explain": "cli.commands.explain",
    "cli.explain_input": "cli.explaining.inputs",
    "cli.explain_view": "cli.explaining.view",
    "cli.import_": "cli.commands.import_",
    "cli.init": "cli.commands.init",
    "cli.install": "cli.commands.install",
    "cli.json_schema": "cli.reference.json_schema",
    "cli.list_": "cli.commands.list_",
    "cli.log": "cli.commands.log",
    "cli.probe": "cli.diagnostics.probe",
    "cli.replay": "cli.commands.replay",
    "cli.schema": "cli.commands.schema",
    "cli.screen": "cli.output",
    "cli.settings_editor": "cli.editing.settings_editor",
    "cli.suspicions": "cli.lint",
    "cli.switching": "cli.editing.switching cli.options",
    "cli.test": "cli.commands.test",
    "cli.toml_text": "cli.editing.toml_text",
    "cli.trust": "cli.commands.trust",
    "cli.uninstall": "cli.commands.uninstall",
    "cli.user_files": "cli.editing.user_files",
    "cli.why_not": "cli.explaining.why_not",
    "engine.audit": "engine.stores.audit",
    "engine.broken": "engine.invalid_config",
    "engine.commit": "engine.stores.commit",
    "engine.editing": "policy.effects.prompt_text",
    "engine.example_calls": "engine.example_runner.calls",
    "engine.examples": "engine.example_runner.runner",
    "engine.failing": "engine.on_error",
    "engine.looking": "policy.let_forms.first policy.let_forms.which",
    "engine.means": "engine.context",
    "engine.notify": "policy.effects.notify",
    "engine.passes": "engine.overrides",
    "engine.screen": "engine.prefilter",
    "engine.shell_writes": "engine.file_changes engine.watched_files",
    "engine.state": "engine.stores.state",
    "events.snapshot": "events.writing checkpoints.snapshot",
    "events.notebook": "host.claude.notebook",
    "host.answer": "host.claude.answer",
    "host.module": "host.claude.module host.claude.watch_list",
    "host.payload": "host.claude.payload host.decoding",
    "host.registration": "host.claude.registration",
    "host.settings": "host.claude.settings",
    "host.tools": "host.claude.tools",
    "host.transcript": "host.claude.transcript",
    "host.version": "host.claude.version",
    "policy.shapes": "policy.value_types policy.vocabulary",
    "policy.traits": "policy.facts",
    "shell.compound": "shell.bash.compound shell.bash.loops",
    "shell.holes": "shell.unknowns",
    "shell.inside": "shell.tree_walk",
    "shell.parameters": "shell.bash.parameters",
    "shell.redirects": "shell.bash.redirects",
    "shell.simple": "shell.bash.simple",
    "shell.table.lookers": "shell.table.read_only",
    "shell.walk": "shell.bash.walk shell.bash.substitutions",
    "shell.words": "shell.bash.words shell.bash.substitutions shell.escapes",
}

# An old module's old names, each with the name that it has now.
NAMES = {
    "engine.screen": {"Screen": "Prefilter"},
    "cli.screen": {"flat": "one_line", "short": "short_path"},
    "cli.suspicions": {"look_over": "lint_bundle"},
    "engine.means": {"Means": "RunContext"},
    "shell.holes": {"hole": "unknown_text", "holes_in": "unknowns_in"},
    "policy.traits": {"powers": "needs_trust"},
    "policy.shapes": {
        "Shape": "ValueType",
        "shape_of": "type_of",
        "record_shape": "record_type",
        "declared_shape": "declared_type",
    },
    "shell.redirects": {"redirected": "run_redirected"},
    "shell.simple": {"call": "run_call", "declare": "run_declaration"},
    "shell.walk": {
        "statement": "run_statement",
        "statements": "run_statements",
        "embedded": "run_embedded",
    },
}

_PREFIX = "cpo_plugin."


class OldNames:
    """An import finder and loader. It comes last, so it sees only names that have no file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in MODULES:
            # As a package, so that the modules of a folder that has gone can be found too.
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python to make an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        """Fill the old module with what its successors hold."""
        old = module.__name__.removeprefix(_PREFIX)
        contents = vars(module)
        for new in MODULES[old].split():
            for name, value in vars(importlib.import_module(_PREFIX + new)).items():
                if not name.startswith("__"):
                    contents.setdefault(name, value)
        for old_name, new_name in NAMES.get(old, {}).items():
            contents[old_name] = contents[new_name]


def install() -> None:
    """Make the old names importable."""
    sys.meta_path.append(OldNames())
