"""Serve a team. Only this package imports the dependencies of the `team` extra."""
