"""Draw sealed view models, as JSON, for the terminal, as Markdown and as HTML."""
