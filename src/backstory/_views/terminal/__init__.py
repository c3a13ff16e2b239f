"""Draw the views for a terminal. Text from a log reaches rich only as `Text` or `Prose`, never as markup."""
