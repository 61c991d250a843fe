"""`cpo completion`: the script that teaches a shell CPO's commands and names."""

import click
from click import shell_completion

_SHELLS = {
    "bash": shell_completion.BashComplete,
    "zsh": shell_completion.ZshComplete,
    "fish": shell_completion.FishComplete,
}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    \b
    bash, in ~/.bashrc:    eval "$(cpo completion bash)"
    zsh, after compinit:   eval "$(cpo completion zsh)"
    fish, in config.fish:  cpo completion fish | source
    """
    click.echo(_SHELLS[shell](ctx.find_root().command, {}, "cpo", "_CPO_COMPLETE").source())
