"""`gatebook init`: what a repository needs in order to adopt the gate."""
