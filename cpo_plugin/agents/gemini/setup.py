"""Sets CPO up in Gemini."""

import os
from collections.abc import Iterator

from cpo_plugin.agents.gemini.folders import GEMINI_FOLDERS, home
from cpo_plugin.agents.setup.hook_files import HookFileSetup, read_settings
from cpo_plugin.agents.setup.protocol import Check
from cpo_plugin.paths.pure import within
from cpo_plugin.paths.spelling import real_path
from cpo_plugin.system.display import short_path
from cpo_plugin.system.environment import PROCESS


class GeminiSetup(HookFileSetup):
    """`HookFileSetup` and `AgentSetup` describe the methods."""

    takes_comments = True

    def examine_switches(self, project: str) -> Iterator[Check]:
        if not _is_trusted(real_path(os.getcwd())):
            detail = "Gemini doesn't trust this folder, so it runs no hook here, not even yours"
            fix = "Start `gemini` here and trust the folder, when it asks or in /permissions."
            yield Check("gemini", "fail", detail, fix)
        turned_off_in = None
        for path in self.settings_files(project).values():
            config = read_settings(path).get("hooksConfig")
            if not isinstance(config, dict):
                continue
            if "enabled" in config:
                turned_off_in = None if config["enabled"] else path
            disabled = config.get("disabled")
            if isinstance(disabled, list) and "cpo" in disabled:
                detail = f"hooksConfig.disabled in {short_path(path)} turns CPO's hooks off"
                yield Check("gemini", "fail", detail, "Take `cpo` out of that list.")
        if turned_off_in:
            detail = f"hooksConfig.enabled is false in {short_path(turned_off_in)}, so no hook runs"
            yield Check("gemini", "fail", detail, "Remove that key, and start Gemini anew.")


def _is_trusted(folder: str) -> bool:
    """Whether Gemini trusts a folder. The longest entry that covers it decides."""
    variable = PROCESS.get("GEMINI_CLI_TRUST_WORKSPACE")
    if variable == "false" or PROCESS.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    if variable == "true" or not _asks_for_trust():
        return True
    file = PROCESS.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or f"{home(PROCESS)}/trustedFolders.json"
    levels = read_settings(file)
    for entry in sorted(levels, key=len, reverse=True):
        covered = os.path.dirname(entry) if levels[entry] == "TRUST_PARENT" else entry
        if within(folder, real_path(covered)):
            return levels[entry] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _asks_for_trust() -> bool:
    """Whether trusted folders are on. The administrator's setting outranks the user's."""
    for folder in (*GEMINI_FOLDERS.managed_folders, home(PROCESS)):
        match read_settings(f"{folder}/settings.json"):
            case {"security": {"folderTrust": {"enabled": enabled}}}:
                return bool(enabled)
    return True
