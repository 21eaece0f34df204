"""The options, prompts and progress bars that commands share."""
