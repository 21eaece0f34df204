"""Quality: the five criteria, the weighted score and the label."""
