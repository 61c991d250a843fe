"""Where Copilot keeps its settings. Every agent's hooks load this, so it imports little."""

from cpo_plugin.events.agent import AgentFolders
from cpo_plugin.paths.pure import join
from cpo_plugin.system.environment import Environment


def home(environment: Environment) -> str:
    """Return the folder of the user's settings."""
    return environment.get("COPILOT_HOME") or join(environment.home, ".copilot")


COPILOT_FOLDERS = AgentFolders(
    name="copilot",
    user_folder=home,
    user_settings=(
        "hooks.json",
        "hooks",
        "hooks/**",
        "config.json",
        "settings.json",
        "installed-plugins",
        "installed-plugins/**",
    ),
    project_settings=".github/{hooks,copilot/settings.json,copilot/settings.local.json}",
    managed_folders=("/etc/github-copilot",),
)
