import click

from gatebook.terminal import places
from tests.toy import NotesSettings


@click.command()
def notes():
    """Print the most lines that a note may have."""
    with places.project() as project:
        click.echo(project.settings.of(NotesSettings).max_lines)
