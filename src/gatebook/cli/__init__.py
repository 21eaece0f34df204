"""The `gatebook` command, and the subcommands that span features."""
