"""The Actions event, the REST client and the pull request comment."""
