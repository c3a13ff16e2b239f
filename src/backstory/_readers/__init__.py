"""This package reads agents' logs into graphs. `registry` is the way in."""
