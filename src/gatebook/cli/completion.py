"""`gatebook completion`"""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from gatebook.terminal import console

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", metavar="SHELL", type=click.Choice(list(_SHELLS), case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the tab completion script for bash, zsh or fish.

    It completes commands, options, rule ids and judges' names. bash must be 4.4 or newer, and zsh
    must have run `compinit`.

    \b
    Examples:
      gatebook completion bash >> ~/.bashrc
      gatebook completion zsh >> ~/.zshrc
      gatebook completion fish > ~/.config/fish/completions/gatebook.fish
    """
    completer = _SHELLS[shell](context.find_root().command, {}, "gatebook", "_GATEBOOK_COMPLETE")
    console.say(completer.source())
