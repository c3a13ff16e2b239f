"""Draw pages from templates that the viewer and the exports share."""
