"""`gatebook init` and `gatebook install`: what a repository and each of its clones need."""
