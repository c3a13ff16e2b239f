"""Trace a repository's lines to the prompts that caused them. Text is matched raw, and masked on its way out."""
