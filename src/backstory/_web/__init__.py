"""Serve the viewer. Each route parses its request, calls one query, and hands the answer to a view."""
