#!/bin/sh
# Fails unless every surface is the one that the agent saw. The gate checks the same without running this.
cd "$$(dirname "$$0")/../../../.." && exec gatebook judge parity -- $argument
