"""The team server. Only this package imports the dependencies of the `team` extra."""
