"""Decide which edit wrote each line of a commit, and which sessions a commit is linked to."""
