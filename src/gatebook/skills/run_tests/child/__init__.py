"""Programs that run in processes of their own. They import the standard library only."""
