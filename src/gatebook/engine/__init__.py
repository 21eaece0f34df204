"""From a change and its policy to a report."""
