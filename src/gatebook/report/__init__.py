"""`gatebook report`: the whole picture as one HTML page."""
