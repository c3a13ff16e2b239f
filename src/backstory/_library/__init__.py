"""This package is the one way in for commands, pages and programs."""
