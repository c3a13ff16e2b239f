"""Read commits, ranges and diffs from a repository without changing it."""
