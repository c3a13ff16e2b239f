"""Tokens, prices, prompts and changed lines, summed over many sessions."""
