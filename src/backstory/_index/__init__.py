"""Keep what is derived from sessions and can be rebuilt: summaries, the search index, and other extracts."""
