"""Sum tokens, prices, prompts and changed lines over many sessions."""
