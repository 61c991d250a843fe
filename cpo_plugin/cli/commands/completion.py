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
    cpo = ctx.find_root().command
    completion = _SHELLS[shell](cpo, ctx_args={}, prog_name="cpo", complete_var="_CPO_COMPLETE")
    click.echo(completion.source())
