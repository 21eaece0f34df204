"""The judges gate: is the trust that the registry claims backed by evidence?"""
