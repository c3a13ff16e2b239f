"""Who belongs to the team, how they prove it, and what they have changed."""
